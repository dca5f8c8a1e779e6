import { CemsError, EXIT, Refusal, UsageError } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import { MissingSource } from '../sources/adapter.ts';
import { findAdapter } from '../sources/find-adapter.ts';
import { listMirrors } from '../sources/mirrors.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { inSchema } from '../store/db/in-schema.ts';
import { inspectTables } from '../store/db/inspect.ts';
import { dropBookkeeping, dropMirror, readAdditions } from '../store/ledger/detach.ts';

export type Attachment = Awaited<ReturnType<typeof findAttachments>>[number];

/** What cems added for the configured source, or without one all that it added to the database. Nothing is pulled or migrated. */
export async function findAttachments(connection: Connection, settings: Settings) {
  const isMine = await mirrorTest(connection, settings);
  const schemas = (await listMirrors(connection)).filter(({ place }) => isMine(place)).map(({ schema }) => schema);
  const hasOwn = !settings.CEMS_SOURCE && (await inspectTables(connection)).hasOwnTables;
  const found = [];
  for (const schema of [...schemas, ...(hasOwn ? [undefined] : [])])
    found.push({ schema, ...(await readAdditions(schema ? inSchema(connection, schema) : connection)) });
  if (found.some(({ running }) => running))
    throw new CemsError('A run is at work on this store. Detach when it has ended.', EXIT.locked);
  const added = found.filter(({ schema, createdByCems }) => schema || !createdByCems);
  if (added.length > 0 || found.length === 0) return added;
  const how = connection.embedded
    ? `delete ${settings.CEMS_DATA_DIR}`
    : 'drop its database, or else the tables users, teams, memory_* and cems_* and the functions cems_*';
  throw new Refusal(`cems created this store, memories and all. To be rid of it, run "cems export", and ${how}.`);
}

async function mirrorTest(connection: Connection, settings: Settings): Promise<(place: string) => boolean> {
  if (!settings.CEMS_SOURCE) return () => true;
  return findAdapter(connection, settings).then(
    (adapter) => (place) => place === adapter.place,
    (error) => {
      if (error instanceof MissingSource) return error.isMine;
      throw error instanceof UsageError
        ? new UsageError(`${error.message} Without CEMS_SOURCE, "cems detach" removes every mirror.`)
        : error;
    },
  );
}

export async function detach(connection: Connection, attachments: Attachment[]): Promise<void> {
  for (const { schema } of attachments) await (schema ? dropMirror(connection, schema) : dropBookkeeping(connection));
}
