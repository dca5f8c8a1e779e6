import { sql } from 'kysely';
import { byId, idsOf } from '../../collections.ts';
import type { ChangeKind } from '../../rules/change.ts';
import type { Fate } from '../../rules/fate.ts';
import type { Memory } from '../../rules/memory.ts';
import { epochMs, json, ownedBy, query, type Store, startsWith, uuids } from '../db/store.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';
import { selectTeamId, selectTextHash, selectUnknownValues } from './document-columns.ts';

type Retiring = { memory: Memory; kind: ChangeKind; into?: string; summarized?: boolean };

export async function retireMemories(store: Store, retiring: Retiring[]) {
  if (retiring.length === 0) return;
  const rows = retiring.map(({ memory: { id }, kind, into, summarized = false }) => ({ id, kind, into, summarized }));
  await query(store)`
    with retired as (
      update memory_documents d set deleted_at = now()
      from jsonb_to_recordset(${json(rows)}) as r(id uuid, kind text, "into" uuid, summarized boolean) where d.id = r.id
      returning d.id, d.user_id, r.kind, r.into, now(), r.summarized)
    insert into cems_retired select * from retired
    on conflict (memory_id) do update set kind = excluded.kind, into_id = excluded.into_id, retired_at = now(),
      summarized = excluded.summarized`;
}

/** For memories that cems itself brings back, which later runs may treat like any other. */
export async function forgetRetirement(store: Store, ids: string[]): Promise<void> {
  if (ids.length > 0) await query(store)`delete from cems_retired where memory_id = any(${uuids(ids)})`;
}

export async function readFates(store: Store, ids: string[]): Promise<Map<string, Fate>> {
  if (ids.length === 0) return new Map();
  return byId(
    await query(store)<Fate>`
    select requested_id as id, ${selectTextHash(store, 'd')} as hash, d.id is not null and d.deleted_at is null as live,
      concat_ws(' ', d.user_id, d.scope, coalesce(${selectTeamId(store, 'd')}::text, 'null'), ${selectUnknownValues(store, 'd')}) as audience,
      nullif(d.source_ref, '') as project,
      (select json_build_object('kind', kind, 'at', ${epochMs('retired_at')}, 'into', into_id, 'summarized', summarized)
        from cems_retired where memory_id = requested_id and (d.id is null or d.deleted_at = retired_at)) as retired
    from unnest(${uuids(ids)}) requested_id left join memory_documents d on d.id = requested_id`,
  );
}

/** The memories that cems retired into these, directly or by way of others, and that are still retired. */
export async function readMergedInto(store: Store, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  return idsOf(
    await query(store)<{ id: string }>`
    with recursive standing as not materialized (
      select memory_id, into_id from cems_retired left join memory_documents d on d.id = memory_id
      where d.id is null or d.deleted_at = retired_at),
    merged (id) as (
      select memory_id from standing where into_id = any(${uuids(ids)})
      union select memory_id from standing join merged on into_id = id)
    select id from merged order by id`,
  );
}

/** What cems destroys is not erased, unless somebody had changed it first. Needs the rows in `gone`. */
const UNWATCHED = sql`delete from cems_watched w using gone
  where memory_id = gone.id and w.content_hash = gone.content_hash and w.deleted_at = gone.deleted_at`;

/** Foreign keys take each memory's words out of the journal and the caches. */
export async function destroyMemories(store: Store, memories: Memory[]): Promise<void> {
  if (memories.length === 0) return;
  await query(store)`
    with gone as (
      delete from memory_documents d where id = any(${uuids(idsOf(memories))})
      returning id, ${selectTextHash(store, 'd')} as content_hash, deleted_at)
    ${UNWATCHED}`;
}

/** Unlike what cems destroys, these count as erased. */
export const eraseMemories = (store: Store, ids: string[]) => query(store)`
  with gone as (delete from memory_documents where id = any(${uuids(ids)}) and deleted_at is not null returning id)
  update cems_watched set deleted_at = null where memory_id in (table gone)`;

/** What is left over from an erased text is due at any age. */
const isDue = (before: Date) => sql`(deleted_at <= ${before}
  or (id, deleted_at) in (select memory_id, retired_at from cems_retired where kind = 'erase'))`;

export const listDueForPurge = (store: Store, before: Date, userId?: string) => query(store)<{
  id: string;
  early: boolean;
}>`
  select id, deleted_at > ${before} as early from memory_documents d
  where deleted_at is not null and ${isNotTombstoned('d.id')} and ${isDue(before)} and ${ownedBy('user_id', userId)}`;

/** Returns what is left over from erased texts, except what was merged into a memory that still exists and was only edited. */
export const listOrphanedRemains = async (store: Store, userId?: string) =>
  idsOf(
    await query(store)<{ id: string }>`
      with recursive remains as (
        select id, into_id from memory_documents d join cems_retired on memory_id = id and retired_at = deleted_at
        where kind = 'erase' and ${ownedBy('d.user_id', userId)}),
      orphaned (id) as (
        select id from remains r where not exists (select from memory_documents where id = r.into_id)
        union select remains.id from remains join orphaned on into_id = orphaned.id)
      select id from orphaned`,
  );

/** Whether `forget --hard` has destroyed a memory whose id starts with `idPrefix`, and no such memory is left. */
export async function isDestroyedByForget(store: Store, idPrefix: string, userId?: string): Promise<boolean> {
  const rows = await query(store)`
    select from cems_retired where kind = 'forget' and ${startsWith('memory_id', idPrefix)} and ${ownedBy('user_id', userId)}
      and not exists (select from memory_documents where ${startsWith('id', idPrefix)})`;
  return rows.length > 0;
}

/** Spares any that has been restored since it was listed. Their ids stay on record, so that no import revives them. */
export async function destroyRetired(store: Store, ids: string[], before: Date): Promise<number> {
  const gone = await query(store)`
    with gone as (
      delete from memory_documents d where id = any(${uuids(ids)}) and ${isDue(before)}
      returning id, user_id, ${selectTextHash(store, 'd')} as content_hash, deleted_at),
    unwatched as (${UNWATCHED}),
    recorded as (
      insert into cems_retired select id, user_id, 'deleted', null, deleted_at from gone
      on conflict (memory_id) do update set kind = excluded.kind, summarized = false
      where cems_retired.retired_at <> excluded.retired_at)
    select from gone`;
  return gone.length;
}
