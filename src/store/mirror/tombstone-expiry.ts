import { sql } from 'kysely';
import { idsOf, unique } from '../../collections.ts';
import { ownedBy, query, type Store, transact, uuids } from '../db/store.ts';

/** How long tombstones last when a source is missing or empty, or has lost over half of its rows. */
export const MASS_DISAPPEARANCE_DAYS = 7;

/** Tombstones that no maintenance run has seen yet. */
export interface NewTombstones {
  count: number;
  sourceRowCount: number;
  isMassDisappearance: boolean;
}

async function countNewTombstones(store: Store): Promise<NewTombstones> {
  const [counts] = await query(store)<NewTombstones>`
    select count(*)::int, coalesce(min(source_row_count), 0) as "sourceRowCount",
      count(*) > 0 and (count(*) * 2 > min(source_row_count) or not exists (select from cems_rows)) as "isMassDisappearance"
    from cems_tombstones where key is not null and expires_at is null`;
  return counts!;
}

/** Gives each new tombstone its expiry: after `minAbsenceDays` of absence, or later in a mass disappearance. */
export const scheduleTombstones = (store: Store, minAbsenceDays: number) =>
  transact(store, async (transaction) => {
    await lockMirror(transaction);
    const newTombstones = await countNewTombstones(transaction);
    const waitDays = newTombstones.isMassDisappearance ? MASS_DISAPPEARANCE_DAYS : 0;
    await query(transaction)`
      update cems_tombstones set expires_at = greatest(
        absent_since + make_interval(days => ${minAbsenceDays}::int), now() + make_interval(days => ${waitDays}::int))
      where key is not null and expires_at is null`;
    return newTombstones;
  });

/** Returns the ids of the memories whose rows are absent: all of them, or only those whose tombstones have expired. */
export const listAbsentMemoryIds = async (store: Store, filter: { userId?: string; isExpired?: boolean }) =>
  idsOf(
    await query(store)<{ id: string }>`
      select id from cems_tombstones join memory_documents on id = memory_id
      where key is not null and ${ownedBy('user_id', filter.userId)} and ${filter.isExpired ? sql`expires_at <= now()` : sql`true`}`,
  );

/**
 * Destroys those of the `memoryIds` that are still tombstoned, the retired memories that were hidden with them, and users
 * who are left with nothing. Returns the number of destroyed memories. Derived texts are reverted when erasures are next
 * followed, except for a replaced item, which counts as edited.
 */
export async function destroyTombstoned(store: Store, memoryIds: string[]): Promise<number> {
  if (memoryIds.length === 0) return 0;
  return transact(store, async (transaction) => {
    await lockMirror(transaction);
    const destroyed = await query(transaction)<{ userId: string }>`
      with expired as (
        select memory_id, reason from cems_tombstones where memory_id = any(${uuids(memoryIds)}) or root_id = any(${uuids(memoryIds)})),
      unwatched as (delete from cems_watched where memory_id in (select memory_id from expired where reason = 'replaced'))
      delete from memory_documents where id in (select memory_id from expired) returning user_id as "userId"`;
    await query(transaction)`
      delete from users u where id = any(${uuids(unique(destroyed.map(({ userId }) => userId)))})
        and not exists (select from memory_documents where user_id = u.id)`;
    return destroyed.length;
  });
}

/** Excludes pulls and pushes until the transaction ends. */
export const lockMirror = (transaction: Store) => query(transaction)`lock table cems_source in exclusive mode`;
