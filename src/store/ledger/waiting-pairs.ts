import { sql } from 'kysely';
import { slices, unique } from '../../collections.ts';
import type { Pair } from '../../rules/memory.ts';
import { json, ownedBy, query, type Store } from '../db/store.ts';
import { selectTeamId, selectTextHash, selectUnknownValues } from '../memories/document-columns.ts';
import { buildOrderedLockCondition } from '../memories/row-locks.ts';

/** A pair that no model has settled. It is parked, or else waits for a model. */
export type WaitingPair = Pair & { parkedBecause?: string };

/** Forgets the pairs that were looked at again, and records those of them that still wait. */
export async function replaceWaitingPairs(store: Store, lookedAt: Pair[], waiting: WaitingPair[]): Promise<void> {
  const asRows = (pairs: WaitingPair[]) => {
    const rows = pairs.map(({ a, b, score, parkedBecause }) => {
      const [x, y] = a.id < b.id ? [a, b] : [b, a];
      return { a_id: x.id, b_id: y.id, a_hash: x.hash, b_hash: y.hash, score, parked_because: parkedBecause };
    });
    return sql`jsonb_populate_recordset(null::cems_waiting_pairs, ${json(rows)}) p`;
  };
  for (const page of slices(lookedAt, 5000))
    await query(store)`delete from cems_waiting_pairs where (a_id, b_id) in (select a_id, b_id from ${asRows(page)})`;
  for (const page of slices(waiting, 5000)) {
    const memoryIds = unique(page.flatMap(({ a, b }) => [a.id, b.id]));
    await query(store)`
      insert into cems_waiting_pairs select p.* from ${asRows(page)}
      join memory_documents a on a.id = a_id join memory_documents b on b.id = b_id
      where ${buildOrderedLockCondition(memoryIds)} order by a_id, b_id for key share of a, b
      on conflict do nothing`;
  }
}

const selectPartition = (store: Store, alias: string) =>
  sql`${sql.ref(`${alias}.user_id`)}, ${sql.ref(`${alias}.scope`)}, nullif(${sql.ref(`${alias}.source_ref`)}, ''),
    ${selectTeamId(store, alias)}, ${selectUnknownValues(store, alias)}`;

/** Pairs whose memories are still live, unchanged and together, and that no person has decided. */
export const stillWaiting = (store: Store, userId: string | undefined) => sql`
  cems_waiting_pairs p
  join memory_documents a on a.id = a_id and ${selectTextHash(store, 'a')} = a_hash and a.deleted_at is null
  join memory_documents b on b.id = b_id and ${selectTextHash(store, 'b')} = b_hash and b.deleted_at is null
  where ${ownedBy('a.user_id', userId)}
    and (${selectPartition(store, 'a')}) is not distinct from (${selectPartition(store, 'b')})
    and not exists (select from memory_conflicts c where c.doc_a_id = a_id and c.doc_b_id = b_id)`;

export const readWaitingPairs = (store: Store, userId: string) =>
  query(store)<{ a: string; b: string; parkedBecause: string | null }>`
    select a_id as a, b_id as b, parked_because as "parkedBecause" from ${stillWaiting(store, userId)}`;

export async function countWaitingPairs(store: Store, userId?: string) {
  const [counts] = await query(store)<{ waiting: number; parked: number }>`
    select (count(*) - count(parked_because))::int as waiting, count(parked_because)::int as parked
    from ${stillWaiting(store, userId)}`;
  return counts!;
}

/** A statement that drops the pairs of which a side has been reworded or retired. */
export const deleteStalePairs = (store: Store, userId?: string) => sql`
  delete from cems_waiting_pairs using memory_documents a, memory_documents b
  where a.id = a_id and b.id = b_id and ${ownedBy('a.user_id', userId)}
    and (${selectTextHash(store, 'a')} <> a_hash or ${selectTextHash(store, 'b')} <> b_hash or coalesce(a.deleted_at, b.deleted_at) is not null)`;
