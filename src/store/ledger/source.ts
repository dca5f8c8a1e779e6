// The bookkeeping that only a mirror has, as far as the engine needs it.
import { idsOf } from '../../collections.ts';
import { ownedBy, query, type Store, transact, uuids } from '../db/store.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';

export async function readSourceModel(store: Store): Promise<string | null> {
  return (await query(store)<{ model: string | null }>`select model from cems_source`)[0]!.model;
}

/** Notes which model the application's vectors are of. If that is another than before, no earlier vector serves. */
export const recordSourceModel = (store: Store, model: string) =>
  transact(store, async (transaction) => {
    const run = query(transaction);
    const [{ earlier } = { earlier: null }] = await run<{ earlier: string | null }>`
      select model as earlier from cems_source for update`;
    await run`update cems_source set model = ${model}`;
    if (store.mirror?.vectors?.shared) await run`update cems_store set vector_model = ${model}`;
    if ((earlier ?? model) !== model) await outdateVectors(transaction);
    return (earlier ?? model) !== model;
  });

/** After the application's model has changed. The next pull copies its vectors afresh. */
export async function outdateVectors(transaction: Store): Promise<void> {
  const run = query(transaction);
  await run`update cems_saved set stale_vectors = true`;
  if (!transaction.mirror?.vectors?.shared) return;
  await run`update cems_store set vector_space = vector_space + 1`;
  await dropAllChunks(transaction);
  await run`update cems_rows set version = ''`;
}

export const listWithoutChunks = async (store: Store, userId?: string) =>
  idsOf(
    await query(store)<{ id: string }>`
      select id from memory_documents d
      where ${ownedBy('user_id', userId)} and ${isNotTombstoned('d.id')}
        and not exists (select from memory_chunks where document_id = d.id)`,
  );

/** Leaves it to reindex to check these memories' vectors, and with them the application's. */
export const markUnverified = (store: Store, memoryIds: string[]) => query(store)`
  delete from cems_known_vectors using memory_chunks where id = chunk_id and document_id = any(${uuids(memoryIds)})`;

export const dropAllChunks = (store: Store) => query(store)`delete from memory_chunks`;
