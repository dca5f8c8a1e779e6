import { sql } from 'kysely';
import { type Derivation, type Erasure, HOUSEKEEPING } from '../../rules/erasure.ts';
import type { MemoryRef } from '../../rules/memory.ts';
import { json, ownedBy, query, type Store, uuids } from '../db/store.ts';
import { isCondensedByServer, selectText, selectTextHash } from '../memories/document-columns.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';
import { type Residual, recordResiduals } from './residuals.ts';

/** True of a row `w` of `cems_watched` whose memory has vanished long after it was retired. */
const VANISHED_LATE = sql`(w.deleted_at < now() - ${HOUSEKEEPING.days} * interval '1 day'
  and not exists (select from memory_documents where id = w.memory_id))`;

/** Of the whole store, since one tidying reaches all users. */
const MANY_VANISHED = sql`((select count(*) from cems_watched w where ${VANISHED_LATE}) > ${HOUSEKEEPING.rows})`;

export const readErasures = (store: Store, userId?: string) => query(store)<Erasure>`
  select w.memory_id as id, w.user_id as "userId", w.content_hash as "knownHash", ${selectTextHash(store, 'd')} as hash, case
      when d.id is null then case when ${VANISHED_LATE} and ${MANY_VANISHED} then 'housekeeping' else 'destroyed' end
      when d.deleted_at <> coalesce(w.deleted_at, 'infinity') then 'deleted'
      when encode(sha256(substring(convert_to(${selectText(store, 'd')}, 'UTF8') for w.content_bytes)), 'hex') = w.content_hash
        or ${isCondensedByServer(store, 'd', 'w.content_bytes')} then 'extended'
      else 'edited' end as how
  from cems_watched w left join memory_documents d on d.id = w.memory_id
  where ${ownedBy('w.user_id', userId)} and ${isNotTombstoned('w.memory_id')}
    and (d.id is null or ${selectTextHash(store, 'd')} <> w.content_hash or d.deleted_at <> coalesce(w.deleted_at, 'infinity'))
  order by w.memory_id`;

export const acceptHousekeeping = (store: Store) =>
  query(store)`delete from cems_watched w where ${VANISHED_LATE} and ${MANY_VANISHED}`;

/** All that the memories which hold these ones' words were derived from, at any remove. Summaries are left out. */
export const readLineage = (store: Store, ids: string[]) => query(store)<Derivation>`
  with recursive reached (id) as (
    select unnest(${uuids(ids)}) union select memory_id from cems_lineage join reached on source_id = id where content_hash <> '')
  select memory_id as id, content_hash as hash, json_build_object('id', source_id, 'hash', source_hash) as source
  from cems_lineage join reached on memory_id = id where content_hash <> '' order by 1, 2, source_id`;

export interface Followed {
  followed: Erasure[];
  /** Derived texts that held erased words. */
  texts: MemoryRef[];
  /** Retired memories that are left over from erased texts. Any purge destroys them. */
  remains: string[];
  residuals?: Residual[];
}

/** Notes that erasures have been followed, and what the next purge is to clear away. */
export async function recordErasures(
  store: Store,
  userId: string,
  { followed, texts, remains, residuals = [] }: Followed,
) {
  // First, so that a kill cannot leave an erasure marked as followed without them.
  await recordResiduals(store, residuals);
  if (followed.length + texts.length + remains.length === 0) return;
  await query(store)`
    with followed as (select * from jsonb_to_recordset(${json(followed)}) as e(id uuid, how text, "knownHash" text, hash text)),
    -- A row that the application only marked as deleted keeps its history until it is destroyed.
    erasing as (
      select * from followed f where how in ('destroyed', 'edited')
        or how = 'deleted' and exists (select from cems_retired where memory_id = f.id and kind = 'forget')),
    gone as (delete from cems_watched where memory_id in (select id from followed where how = 'destroyed')),
    seen as (
      update cems_watched w set content_hash = case when w.content_hash = e."knownHash" then e.hash else w.content_hash end,
        content_bytes = octet_length(${selectText(store, 'd')}), deleted_at = case when how = 'deleted' then d.deleted_at else w.deleted_at end
      from followed e join memory_documents d using (id) where w.memory_id = e.id and how <> 'destroyed'),
    remains as (
      update cems_retired set kind = 'erase', summarized = false where memory_id = any(${uuids(remains)}))
    insert into cems_erased select id, hash, ${userId} from (
      select id, "knownHash" as hash from erasing
      union select id, before->>'hash' from erasing join cems_steps on memory_id = id where earlier_text is not null
      union select * from jsonb_to_recordset(${json(texts)}) as t(id uuid, hash text)) erased
    on conflict do nothing`;
}
