import { pgvector, query, type Store, transact } from '../db/store.ts';
import { readVectorSpace } from './vector-space.ts';

const FEWEST_FOR_REBUILD = 2000;

export const maxIndexWidth = (type: string) => (type === 'halfvec' ? 4000 : 2000);

/** A parallel build would take this memory from /dev/shm, of which Docker gives 64 MB. */
export const allowIndexMemory = (transaction: Store) => query(transaction)`
  select set_config('maintenance_work_mem', '256MB', true), set_config('max_parallel_maintenance_workers', '0', true)`;

export async function createVectorIndex(transaction: Store): Promise<void> {
  const { type, width } = await readVectorSpace(transaction);
  if ((width ?? Infinity) > maxIndexWidth(type)) return;
  await allowIndexMemory(transaction);
  await query(transaction)`create index if not exists memory_chunks_embedding on memory_chunks
    using hnsw (embedding ${pgvector(transaction, `${type}_cosine_ops`)}) with (m = 16, ef_construction = 64)`;
}

/** Whether a load is so large beside the store that building the index anew beats inserting under it. Never a server's. */
export async function isBulkLoad(store: Store, memories: number): Promise<boolean> {
  if (store.embedded || memories < FEWEST_FOR_REBUILD) return false;
  const found = await query(store)`
    select from cems_store, pg_class where created_by_cems and oid = 'memory_chunks'::regclass
      and pg_has_role(relowner, 'usage') and (select count(*) from memory_documents) <= ${memories}`;
  return found.length > 0;
}

export const dropVectorIndex = (store: Store) => query(store)`drop index if exists memory_chunks_embedding`;

export const ensureVectorIndex = (store: Store) => transact(store, createVectorIndex);
