import { type ChangeKind, editOf, type Step } from '../rules/change.ts';
import type { MemoryRef } from '../rules/memory.ts';
import { json, query, type Store, uuids } from '../store/db/store.ts';

/** The row that such a step replaces is not to be saved. */
export const dropsErasedWords = (kind: ChangeKind, step: Step): boolean =>
  kind === 'erase' && Boolean(editOf(step).text);

/** Keeps what an undo needs. It hangs on the memory, and goes with it. */
export async function saveRows(transaction: Store, rows: { memory: MemoryRef; key: string; saved: object }[]) {
  if (rows.length === 0) return;
  const given = rows.map(({ memory: { id, hash }, key, saved }) => ({ id, key, hash, saved }));
  await query(transaction)`
    insert into cems_saved (memory_id, key, content_hash, saved)
    select * from jsonb_to_recordset(${json(given)}) as s(id uuid, key text, hash text, saved jsonb)`;
}

/** By memory, newest first. */
export async function readSaved<Saved>(transaction: Store, memoryIds: string[]) {
  const rows = await query(transaction)<{ id: string; key: string; hash: string; saved: Saved; staleVectors: boolean }>`
    select memory_id as id, key, content_hash as hash, saved, stale_vectors as "staleVectors" from cems_saved
    where memory_id = any(${uuids(memoryIds)}) order by seq desc`;
  return Map.groupBy(
    rows.map(({ saved, ...rest }) => ({ ...saved, ...rest })),
    ({ id }) => id,
  );
}
