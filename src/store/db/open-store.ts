import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../errors.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { inspect, migrate } from '../ledger/migrate.ts';
import { closeAbandonedRuns } from '../ledger/runs.ts';
import { type Connection, connectServer } from './connect-server.ts';
import { explainDatabaseError } from './explain-error.ts';
import { scrub } from './scrub.ts';
import type { Store } from './store.ts';

export interface OpenOptions {
  /** Only commands that bring memories in may create a store: a cron job that lost its settings must fail. */
  create?: boolean;
  /** With `create`: where there is no store yet, an empty one in memory stands in. */
  leaveNoTrace?: boolean;
  /** How long to wait for another process to leave the embedded store. */
  waitSeconds?: number;
  /** Accepts a source whose shape has changed, and makes no empty store beside one that was probably meant. */
  isInit?: boolean;
  /** Opens the mirror of a source that is not found, and sets its `missingSourceError` instead of throwing. */
  allowsMissingSource?: boolean;
  signal?: AbortSignal;
}

/** Connects, and hands the connection to `use`, which keeps it. It is closed if that fails. */
export async function connectFor<T>(
  settings: Settings,
  options: OpenOptions,
  use: (connection: Connection) => Promise<T>,
) {
  let connection: Connection | undefined;
  try {
    connection = await connect(settings, options);
    return await use(connection);
  } catch (error) {
    await connection?.close();
    throw explainDatabaseError(error, connection?.name ?? settings.CEMS_DATA_DIR);
  }
}

export const withConnection = <T>(
  settings: Settings,
  options: OpenOptions,
  use: (connection: Connection) => Promise<T>,
) =>
  connectFor(settings, options, async (connection) => {
    const result = await use(connection);
    await connection.close();
    return result;
  });

/** The CEMS tables of the configured database. `whyNone` may know better than to say that there are none. */
export const openStore = (settings: Settings, options: OpenOptions = {}, whyNone?: WhyNone): Promise<Store> =>
  connectFor(settings, options, async (connection) => {
    const found = await inspect(connection);
    const instead = !found.hasMemories && (!options.create || options.isInit) && (await whyNone?.(connection));
    if (instead || (!found.hasMemories && !options.create)) throw instead || noStoreIn(connection);
    if (found.hasMemories || !options.leaveNoTrace || connection.embedded) return storeOn(connection, settings, found);
    await connection.close();
    return storeOn(await (await embedded()).connectInMemory(connection.name), settings, found);
  });

type WhyNone = (connection: Connection) => Promise<Error | undefined>;

/** Creates or migrates the tables, as need be. */
export async function storeOn(connection: Connection, settings: Settings, known?: Inspection): Promise<Store> {
  let found = known ?? (await inspect(connection));
  if (!found.upToDate) found = await migrate(connection, settings.CEMS_EMBEDDING_DIMENSION);
  const store = { ...connection, ...found };
  if (!store.embedded) return store;
  await closeAbandonedRuns(store);
  return { ...store, close: () => scrub(store, join(settings.CEMS_DATA_DIR, 'pgdata')).finally(store.close) };
}

type Inspection = Awaited<ReturnType<typeof inspect>>;

export const noStoreIn = ({ name }: Connection) => noStore(`in ${name}`, 'check CEMS_DATABASE_URL');

export const hasDatabase = ({ CEMS_DATABASE_URL: url, CEMS_DATA_DIR: folder }: Settings): boolean =>
  Boolean(url) || existsSync(join(folder, 'pgdata'));

async function connect(settings: Settings, { create, leaveNoTrace, waitSeconds = 60, signal }: OpenOptions) {
  if (settings.CEMS_DATABASE_URL) return connectServer(settings.CEMS_DATABASE_URL, settings);
  const folder = settings.CEMS_DATA_DIR;
  // Throws for a folder that cannot be read, which is not the same as one without a store.
  const exists = statSync(join(folder, 'pgdata'), { throwIfNoEntry: false });
  if (!create && !exists) {
    const file = settings.file ?? 'none was found; name one with --config';
    const { kind, name } = settings.CEMS_SOURCE ?? {};
    if (kind === 'file' && !existsSync(name!))
      throw new UsageError(`There is no file or folder ${name}. Check the path.`);
    if (kind && kind !== 'file')
      throw new UsageError(
        `Set CEMS_DATABASE_URL to the database that holds the ${kind} source (settings file: ${file}).`,
      );
    throw noStore(`in ${folder}`, `set CEMS_DATABASE_URL or CEMS_DATA_DIR (settings file: ${file})`);
  }
  const { connectEmbedded, connectInMemory } = await embedded();
  return leaveNoTrace && !exists
    ? connectInMemory(`embedded store in ${folder}`)
    : connectEmbedded(folder, waitSeconds, signal);
}

const embedded = () => import('./connect-embedded.ts');

const noStore = (where: string, remedy: string) =>
  new UsageError(`There is no memory store ${where}. Create one with "cems init" or "cems import", or ${remedy}.`);
