import { existsSync } from 'node:fs';
import { sql } from 'kysely';
import { unique } from '../collections.ts';
import { UsageError } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { inSchema } from '../store/db/in-schema.ts';
import { connectFor, type OpenOptions, storeOn } from '../store/db/open-store.ts';
import { json, type Mirror, query, type Store, transact } from '../store/db/store.ts';
import { type Adapter, MissingSource } from './adapter.ts';
import { findAdapter } from './find-adapter.ts';
import { findInRowMetadata, findInSkippedRows } from './find-outside-memories.ts';
import { chooseSchema, isFileSourceId, labelMirror, listMirrors } from './mirrors.ts';
import { listOtherMirrors, openWithoutSource, tombstoneAllRows } from './other-mirrors.ts';
import { pull } from './pull.ts';

/** Opens the mirror of the source that the settings name, creating it at first use, and pulls. */
export async function openMirror(settings: Settings, options: OpenOptions): Promise<Store> {
  // A file brings its memories with it, so there is no empty store for a job to succeed on by mistake.
  const create = hasFiles(settings);
  return connectFor(settings, { ...options, create, leaveNoTrace: false }, async (connection) => {
    const problems = new Set<string>();
    const findSource = () => findAdapter(connection, settings, (problem) => problems.add(problem));
    const first = await findSource().catch((error) => (error instanceof MissingSource ? error : Promise.reject(error)));
    if (first instanceof MissingSource) return openMirrorOfMissingSource(connection, settings, options, first);
    if (create && connection.embedded) await storeOn(connection, settings);
    const isOwn = ({ place }: { place: string }) => place === first.place;
    const mirrors = await listMirrors(connection);
    const isNew = !mirrors.some(isOwn);
    // On a PostgreSQL server, a missing file may be another host's.
    const renamed =
      isNew && create && connection.embedded
        ? await (await import('./files/find-renamed-mirror.ts')).findRenamedMirror(connection, mirrors, first.place)
        : undefined;
    const schema = (mirrors.find(isOwn) ?? renamed)?.schema ?? chooseSchema(first.place, mirrors);
    await first.checkAccess();
    if (isNew) await first.checkFields();
    if (isNew) await checkRightToCreate(connection, schema);
    const name = create ? first.name : `${first.name} in ${connection.name}`;
    const store = await storeOn(inSchema({ ...connection, name }, schema), settings);
    if (isNew) await labelMirror(connection, schema, first.place);

    async function findAgain(): Promise<Adapter> {
      try {
        return await findSource();
      } catch (error) {
        if (!(error instanceof MissingSource)) throw error;
        await tombstoneAllRows(store);
        throw explainMissingSource(error);
      }
    }

    let adapter: Adapter | undefined;
    const mirror: Mirror = {
      isFiles: isFileSourceId(first.place),
      pulled: { leftAlone: {} },
      async pull() {
        // A server outlives a reset, a new policy or a change of shape, so each of its pulls looks again.
        const found = adapter ? await findAgain() : first;
        if (adapter) await found.checkAccess();
        if (adapter && (!isOwn(found) || !(await listMirrors(connection)).some(isOwn)))
          throw new UsageError(`Restart cems: ${first.name} has moved, or has been detached.`);
        await agreeOnShape(store, found, options.isInit);
        adapter = found;
        mirror.vectors = found.vectors?.(store);
        mirror.pulled = await pull(store, found, options.signal);
        return mirror.pulled;
      },
      async transact(work) {
        const result = await transact(store, async (transaction) => {
          await query(transaction)`lock table cems_source in row share mode`;
          return work(transaction);
        });
        await adapter!.afterCommit?.(store);
        return result;
      },
      preview: (plan) => adapter!.preview?.(store, plan),
      readPartitionKeys: (memoryIds) => adapter!.readPartitionKeys?.(store, memoryIds),
      takeProblems() {
        const taken = [...problems];
        problems.clear();
        return taken;
      },
      push: (...given) => adapter!.push(...given),
      async findOutsideMemories(search) {
        if (!mirror.isFiles)
          return [
            ...(await findInSkippedRows(store, adapter!, search.matching)),
            ...(await findInRowMetadata(store, adapter!, search)),
          ];
        return (await import('./files/find-text.ts')).findTextInFiles(settings.CEMS_SOURCE!.name!, search.matching);
      },
      listOtherMirrors: () => listOtherMirrors(connection, settings, first.place),
    };
    store.mirror = mirror;
    await mirror.pull();
    return store;
  });
}

const hasFiles = ({ CEMS_SOURCE: source }: Settings) => source?.kind === 'file' && existsSync(source.name!);

/** Tombstones every row of the source's mirror. Throws `error` if there is no mirror, or if the command needs the source. */
async function openMirrorOfMissingSource(
  connection: Connection,
  settings: Settings,
  { allowsMissingSource }: OpenOptions,
  error: MissingSource,
): Promise<Store> {
  const listed = (await listMirrors(connection)).find(
    ({ place, readable }) => place && readable && error.isMine(place),
  );
  if (!listed) throw error;
  const store = await openWithoutSource(connection, settings, listed, true);
  if (!allowsMissingSource) throw explainMissingSource(error);
  store.mirror!.missingSourceError = explainMissingSource(error);
  return store;
}

const explainMissingSource = ({ message }: MissingSource) =>
  new UsageError(
    `${message} If it is being reset, try again. cems keeps its history for some days in case it returns; "cems purge" or "cems detach" destroys that now.`,
  );

export async function checkRightToCreate(connection: Connection, schema: string): Promise<void> {
  const [missing] = await query(connection)<{ grant: string; create: string }>`
    select format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user) as grant,
      format('CREATE SCHEMA %I AUTHORIZATION %I', ${schema}::text, current_user) as create
    where not has_database_privilege(current_database(), 'create') and to_regnamespace(${schema}) is null`;
  if (!missing) return;
  throw new UsageError(
    `cems keeps its journal in a schema of its own, which this role may not create. Run ${missing.create}, or ${missing.grant}. "cems audit" needs neither.`,
  );
}

/** Another column may be another wall, and a saved row may no longer fit, so a person has to say that it is meant. */
async function agreeOnShape(store: Store, { name, shape, checkFields }: Adapter, accept = false): Promise<void> {
  const run = query(store);
  const [known] = await run<{ shape: Adapter['shape'] | null }>`select shape from cems_source`;
  const earlier = known!.shape ?? shape;
  const changes = unique([...Object.keys(earlier), ...Object.keys(shape)])
    .filter((part) => earlier[part] !== shape[part])
    .map((part) => `${part} was ${earlier[part] ?? 'absent'}, and is ${shape[part] ?? 'absent'}`);
  if (changes.length > 0 && !accept) {
    throw new UsageError(
      `The shape of ${name} has changed, so cems stopped: ${changes.slice(0, 5).join('; ')}. Change it back, or run "cems init" to go on with it as it is. Earlier changes may then no longer be undone.`,
    );
  }
  if (changes.length === 0 && known!.shape) return;
  await run`
    with unread as (update cems_rows set version = '' where ${sql.lit(changes.length > 0)})
    update cems_source set shape = ${(await checkFields()) ? json(shape) : null}`;
}
