import { json, query, type Store, uuids } from '../db/store.ts';

/**
 * Makes memories whose rows are back in the source ordinary again, as after a restored backup: they count as neither
 * retired nor restored, and the jobs examine them again. Dismissed conflicts stay dismissed.
 */
export const resetReturnedMemories = (transaction: Store, memoryIds: string[]) => query(transaction)`
  with unretired as (delete from cems_retired where memory_id = any(${uuids(memoryIds)}) returning memory_id),
  conflicts as (
    delete from memory_conflicts where status = 'resolved' and (doc_a_id in (table unretired) or doc_b_id in (table unretired))),
  checkpoints as (delete from cems_checks where memory_id = any(${uuids(memoryIds)}))
  update cems_watched set deleted_at = null where memory_id = any(${uuids(memoryIds)})`;

/**
 * A table that was rolled back to a backup and then forward again loses the rows that cems had retired, and nobody
 * deleted them. The sign is that one of the `changedIds` has returned to the text that cems wrote. The tombstoned
 * memories of its user whose last change retired them are then retired again, and not erased from their survivors.
 */
export const reapplyRetirements = (transaction: Store, changedIds: string[]) => query(transaction)`
  with last_steps as (
    select distinct on (memory_id) memory_id, action, into_id, after->>'hash' as hash, user_id, kind, created_at
    from cems_steps join cems_changes c on c.id = change_id
    where action not in ('keep', 'mention')
      and memory_id = any(${uuids(changedIds)} || array(select memory_id from cems_tombstones where reason = 'absent'))
    order by memory_id, seq desc),
  current_steps as (
    select s.* from last_steps s join memory_documents d on d.id = memory_id and content_hash = hash),
  retirements as (
    select s.* from current_steps s join cems_tombstones t using (memory_id)
    where action = 'retire' and reason = 'absent' and user_id in (
      select user_id from current_steps where action in ('edit', 'create') and memory_id = any(${uuids(changedIds)}))),
  tombstones as (delete from cems_tombstones where root_id in (select memory_id from retirements)),
  documents as (update memory_documents set deleted_at = r.created_at from retirements r where id = memory_id),
  watched as (update cems_watched w set deleted_at = created_at from retirements r where w.memory_id = r.memory_id)
  insert into cems_retired
  select memory_id, user_id, kind, into_id, created_at,
    into_id is null and memory_id in (select source_id from cems_lineage where content_hash = '')
  from retirements on conflict do nothing`;

export interface Reformatted {
  id: string;
  oldHash: string;
  newHash: string;
  byteCount: number;
}

/** Moves the history of reformatted texts to their new hashes, so that formatting is no edit and does not block an undo. */
export async function rehashReformatted(transaction: Store, memories: Reformatted[]): Promise<void> {
  if (memories.length === 0) return;
  await query(transaction)`
    with m as (select * from jsonb_to_recordset(${json(memories)}) as m(id uuid, "oldHash" text, "newHash" text, "byteCount" int)),
    watched as (
      update cems_watched set content_hash = "newHash", content_bytes = "byteCount"
      from m where memory_id = id and content_hash = "oldHash"),
    exemptions as (update cems_holds set content_hash = "newHash" from m where memory_id = id and content_hash = "oldHash"),
    lineage as (
      insert into cems_lineage select memory_id, "newHash", source_id, source_hash
      from cems_lineage join m on memory_id = id and content_hash = "oldHash" on conflict do nothing)
    update cems_steps set after = after || jsonb_build_object('hash', "newHash"),
      before = case when before->>'hash' = "oldHash" then before || jsonb_build_object('hash', "newHash") else before end
    from m where memory_id = id and after->>'hash' = "oldHash"`;
}
