// A row that leaves a source is tombstoned: its memory is hidden, but keeps its history in case the row returns.
// Any command creates and removes tombstones. Only `tombstone-expiry.ts` destroys what they hide.
import { sql } from 'kysely';
import { idsOf } from '../../collections.ts';
import { query, type Store, uuids } from '../db/store.ts';

const partitionOf = (alias: string) =>
  sql`coalesce(${sql.ref(`${alias}.team_id`)}::text, ${sql.ref(`${alias}.source_ref`)})`;

/** Tombstones the memories of the rows with these `keys`, and the retired memories that depend on them. */
export async function createTombstones(transaction: Store, keys: string[]): Promise<void> {
  if (keys.length === 0) return;
  const roots = await query(transaction)<{ id: string }>`
    with staged as (delete from cems_staged_rows where key = any(${keys})),
    absent as (delete from cems_rows where key = any(${keys}) returning key, memory_id),
    hidden as (update memory_documents set deleted_at = now() where id in (select memory_id from absent))
    insert into cems_tombstones (memory_id, reason, root_id, key, source_row_count)
    select memory_id, 'absent', memory_id, key, (select count(memory_id) from cems_rows)
      + (select count(key) from cems_tombstones where expires_at is null)
    from absent where memory_id is not null returning memory_id as id`;
  await hideMergedMemories(transaction, idsOf(roots));
  await hideOrphanedMemories(transaction, idsOf(roots));
}

const hideMergedMemories = (transaction: Store, rootIds: string[]) => query(transaction)`
  with recursive merged (id, root_id) as (
    select id, id from unnest(${uuids(rootIds)}) id
    union select memory_id, root_id from cems_retired r join merged on into_id = merged.id
    where coalesce((select deleted_at = retired_at from memory_documents where id = r.memory_id), true))
  insert into cems_tombstones (memory_id, reason, root_id)
  select id, 'merged', root_id from merged join memory_documents using (id) on conflict do nothing`;

/** An application that deletes a user's or a partition's last row cannot delete the rows that cems retired there. */
const hideOrphanedMemories = (transaction: Store, rootIds: string[]) => query(transaction)`
  with roots as (select id, user_id, ${partitionOf('d')} as partition_id from memory_documents d where id = any(${uuids(rootIds)})),
  documents as (
    select id, user_id, ${partitionOf('d')} as partition_id,
      bool_and(deleted_at is not null) over (partition by user_id) as is_user_empty,
      bool_and(deleted_at is not null) over (partition by user_id, ${partitionOf('d')}) as is_partition_empty
    from memory_documents d where user_id in (select user_id from roots)),
  partition_roots as (select distinct on (user_id, partition_id) * from roots),
  user_roots as (select distinct on (user_id) * from roots)
  insert into cems_tombstones (memory_id, reason, root_id)
  select d.id, 'orphaned', coalesce(p.id, u.id) from documents d join user_roots u on u.user_id = d.user_id
  left join partition_roots p on p.user_id = d.user_id and p.partition_id = d.partition_id
  where is_user_empty or is_partition_empty and p.id is not null
  on conflict do nothing`;

/** Makes the memories whose rows have returned visible again, with the retired memories that were hidden with them. */
export const removeTombstones = (transaction: Store, memoryIds: string[]) => query(transaction)`
  delete from cems_tombstones t using memory_documents d where d.id = t.memory_id
    and (t.memory_id = any(${uuids(memoryIds)}) or root_id = any(${uuids(memoryIds)})
      or reason = 'orphaned' and user_id in (select user_id from memory_documents where id = any(${uuids(memoryIds)})))`;

/**
 * For files, where an edit looks like a deletion and an insertion. A tombstone with one of the `keys`, or in one of the
 * `projects`, stops covering the retired memories that depend on it.
 */
export const markTombstonesReplaced = (transaction: Store, keys: string[], projects: string[]) => query(transaction)`
  with replaced as (
    update cems_tombstones set reason = 'replaced' from memory_documents d
    where d.id = memory_id and reason = 'absent' and (key = any(${keys}) or source_ref = any(${projects}))
    returning memory_id)
  delete from cems_tombstones where root_id in (table replaced) and root_id <> memory_id`;

export interface Tombstone {
  id: string;
  key: string;
  userId: string;
  project: string | null;
  content: string;
}

/** Returns the tombstones of the rows with these `keys`, or of all absent rows, newest first. */
export const readTombstones = (store: Store, keys?: string[]) => query(store)<Tombstone>`
  select id, key, user_id as "userId", source_ref as project, content
  from cems_tombstones join memory_documents on id = memory_id
  where ${keys ? sql`key = any(${keys})` : sql`key is not null`} order by absent_since desc, created_at`;

/** Returns those of the `memoryIds` that are tombstoned. */
export async function findTombstonedIds(store: Store, memoryIds: string[]): Promise<Set<string>> {
  if (!store.mirror) return new Set();
  const rows = await query(store)<{ id: string }>`
    select memory_id as id from cems_tombstones where memory_id = any(${uuids(memoryIds)})`;
  return new Set(idsOf(rows));
}
