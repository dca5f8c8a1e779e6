import { sql } from 'kysely';
import { ownedBy, query, type Store } from '../db/store.ts';
import { countWaitingPairs } from '../ledger/waiting-pairs.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';

const MOST_COUNTED = 200_000;

export async function countMemories(store: Store, userId?: string) {
  const [counts] = await query(store)<{ live: number; retired: number }>`
    select (count(*) - count(deleted_at))::int as live, count(deleted_at)::int as retired
    from memory_documents d where ${ownedBy('user_id', userId)} and ${store.mirror ? isNotTombstoned('d.id') : sql`true`}`;
  return { ...counts!, estimated: false };
}

/** The count of live memories that a job has left unfinished. An index keeps it quick at any size. */
const leftOver = (userId?: string) => sql`(
  select count(distinct memory_id)::int from cems_checks join memory_documents d on d.id = memory_id and deleted_at is null
  where stamp is null and ${ownedBy('d.user_id', userId)})`;

export async function countUnsettled(store: Store, userId?: string) {
  const [counts] = await query(store)<{ openConflicts: number; leftOver: number }>`
    select (select count(*)::int from memory_conflicts c
        join memory_documents a on a.id = doc_a_id and a.deleted_at is null
        join memory_documents b on b.id = doc_b_id and b.deleted_at is null
        where status = 'open' and ${ownedBy('a.user_id', userId)}) as "openConflicts",
      ${leftOver(userId)} as "leftOver"`;
  return counts!;
}

/** Exact, except in a store so large that counting would be slow. */
export async function readCounts(store: Store, userId?: string) {
  const estimate = userId ? undefined : await estimateCounts(store);
  if (estimate) return estimate;
  const [memories, unsettled] = await Promise.all([countMemories(store, userId), countUnsettled(store, userId)]);
  return { memories, ...unsettled, ...(await countWaitingPairs(store, userId)) };
}

/** The planner's statistics count the memories. The rest is as the last run left it, whatever was deleted since. */
async function estimateCounts(store: Store) {
  const [memories] = await query(store)<{ live: number; retired: number }>`
    select (reltuples * null_frac)::int as live, (reltuples * (1 - null_frac))::int as retired
    from pg_class c join pg_stats s on s.schemaname = c.relnamespace::regnamespace::text and s.tablename = c.relname
    where c.oid = 'memory_documents'::regclass and attname = 'deleted_at' and reltuples > ${MOST_COUNTED}`;
  if (!memories) return undefined;
  const [counts] = await query(store)<Record<'openConflicts' | 'leftOver' | 'waiting' | 'parked', number>>`
    select (select count(*)::int from memory_conflicts where status = 'open') as "openConflicts",
      ${leftOver()} as "leftOver",
      (count(*) - count(parked_because))::int as waiting, count(parked_because)::int as parked
    from cems_waiting_pairs`;
  return { memories: { ...memories, estimated: true }, ...counts! };
}
