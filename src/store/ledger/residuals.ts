// A residual is a live memory that may still hold erased words, and that cems cannot rewrite by itself.

import { idsOf } from '../../collections.ts';
import type { MemoryRef } from '../../rules/memory.ts';
import { json, ownedBy, query, type Store } from '../db/store.ts';
import { selectTextHash } from '../memories/document-columns.ts';

export interface Residual {
  id: string;
  /** The erased text, if known. If it becomes live again, as after an undo, the residual no longer applies. */
  erased?: MemoryRef;
}

/** Records each residual with the hash of its current text. */
export async function recordResiduals(store: Store, residuals: Residual[]): Promise<void> {
  if (residuals.length === 0) return;
  const rows = residuals.map(({ id, erased }) => ({ id, erased_id: erased?.id, erased_hash: erased?.hash }));
  await query(store)`
    insert into cems_residuals
    select d.id, ${selectTextHash(store, 'd')}, erased_id, erased_hash
    from jsonb_to_recordset(${json(rows)}) as r(id uuid, erased_id uuid, erased_hash text) join memory_documents d using (id)
    except table cems_residuals`;
}

/** Returns the ids of the residuals that have been neither changed nor retired since they were recorded. */
export const listResidualIds = async (store: Store, userId?: string) =>
  idsOf(
    await query(store)<{ id: string }>`
      select distinct d.id from cems_residuals r
      join memory_documents d on d.id = r.memory_id and ${selectTextHash(store, 'd')} = r.content_hash and d.deleted_at is null
      where ${ownedBy('d.user_id', userId)} and not exists (
        select from memory_documents e where e.id = erased_id and ${selectTextHash(store, 'e')} = erased_hash and e.deleted_at is null)
      order by 1`,
  );

export const deleteResidual = (store: Store, memoryId: string) =>
  query(store)`delete from cems_residuals where memory_id = ${memoryId}`;
