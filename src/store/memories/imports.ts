import { sql } from 'kysely';
import { isoTime } from '../../rules/exported.ts';
import { type Memory, projectKeyOf } from '../../rules/memory.ts';
import { epochMs, json, query, readFacts, type Store, uuids } from '../db/store.ts';
import { selectTeamId, selectTextHash } from './document-columns.ts';

/** `projectKeyOf`, for a row `d` of `memory_documents`. */
const selectProjectKey = (store: Store) =>
  sql`concat_ws(' ', d.user_id, d.scope, coalesce(${selectTeamId(store, 'd')}::text, 'null'), coalesce(d.source_ref, ''))`;

/** Within what the text of a row `d` must be unique: its project key, or under a CEMS server's index its user. */
export const selectUniquenessScope = (store: Store) =>
  sql`case when (select created_by_cems from cems_store) then ${selectProjectKey(store)} else d.user_id::text end`;

export const isUniqueByProject = async (store: Store) => (await readFacts(store)).created_by_cems;

/** A record of a file, as the memory that it would be. */
export interface Incoming {
  memory: Memory;
  where: string;
  /** When its file says that it was written. */
  saidAt?: number;
  /** The same whenever the very same record is imported. */
  digest: string;
  /** Whether a later file can name it by its id. */
  hasId: boolean;
  /** Its `updated_at` may have moved by a mere showing. */
  countsShowings: boolean;
  /** It, or a copy of it in the file, has no date. */
  undated: boolean;
}

/** What earlier imports and the journal say of a record. */
export interface History {
  /** Who has a memory with this id, or had one that cems destroyed. */
  idOwner: string | null;
  /** The text that was last imported under this id, and the memory that it went into unless it was a copy. */
  lastHash: string | null;
  memoryId: string | null;
  lastSaidAt: number | null;
  /** Hashes of the tags and category that its memory has from this id's records. */
  labels: string[];
  recordSeen: boolean;
  /** This id has had this text before. */
  textSeen: boolean;
  /** The project had this text once, and not only under an id that has since brought another. */
  textGone: boolean;
  /** Other memories were merged into this id's, or dropped as its copies. */
  standsForOthers: boolean;
}

// Scalar subqueries go by index whatever the statistics say, and those lag behind an import.

/** For each memory, the id of the live one that keeps its text from being stored, if any. */
export async function findTwins(store: Store, memories: Memory[]): Promise<(string | null)[]> {
  const rows = memories.map((memory, position) => ({ hash: memory.hash, project: projectKeyOf(memory), position }));
  const twins = await query(store)<{ id: string | null }>`
    select (select id from memory_documents d where content_hash = m.hash and deleted_at is null
      and ${selectUniquenessScope(store)} in (m.project, split_part(m.project, ' ', 1)) limit 1)
    from jsonb_to_recordset(${json(rows)}) as m(hash text, project text, position int) order by position`;
  return twins.map(({ id }) => id);
}

export function findHistories(store: Store, records: Incoming[]): Promise<History[]> {
  const rows = records.map(({ memory, digest, hasId }, position) => {
    const { id, userId, hash } = memory;
    return { id, owner: userId, hash, project: projectKeyOf(memory), digest, named: hasId, position };
  });
  const sameText = sql`cems_imported i where content_hash = m.hash and user_id = m.owner`;
  return query(store)<History>`
    select coalesce((select user_id from memory_documents where id = m.id),
        (select user_id from cems_retired where memory_id = m.id)) as "idOwner",
      last.content_hash as "lastHash", last.memory_id as "memoryId", ${epochMs('last.latest')} as "lastSaidAt",
      coalesce(last.labels, '[]') as labels,
      (select count(*) > 0 from ${sameText} and digest = m.digest) as "recordSeen",
      (select count(*) > 0 from ${sameText} and coalesce(record_id = m.id, place is null))
        or (select count(*) > 0 from cems_steps where memory_id = coalesce(last.memory_id, m.id)
          and m.hash in (before->>'hash', after->>'hash')) as "textSeen",
      (select count(*) > 0 from ${sameText} and coalesce(place = m.project, true) and not (m.named and
          (select count(*) > 0 from cems_imported where record_id = i.record_id and seq > i.seq and content_hash <> m.hash)))
        or (m.hash, m.project) in (select ${selectTextHash(store, 'd')}, ${selectProjectKey(store)} from memory_documents d where deleted_at is not null) as "textGone",
      (select count(*) > 0 from cems_imported where content_hash = last.content_hash and user_id = m.owner
          and place = m.project and record_id <> m.id and memory_id is null)
        or coalesce(last.memory_id, m.id) in (select into_id from cems_retired r where into_id is not null
          and (select deleted_at is null from memory_documents where id = r.memory_id) is not true) as "standsForOthers"
    from jsonb_to_recordset(${json(rows)})
      as m(id uuid, owner uuid, hash text, project text, digest text, named boolean, position int)
    left join lateral (select content_hash, memory_id, labels, max(said_at) over () as latest from cems_imported
      where record_id = m.id and user_id = m.owner order by seq desc limit 1) last on true
    order by position`;
}

/** When each of these texts was last used, or if replaced last said, by hash and project key, if all its memories aged out or were replaced. */
export async function findAgedOut(store: Store, memories: Memory[]): Promise<Map<string, number>> {
  if (memories.length === 0) return new Map();
  const hashes = sql`(select jsonb_array_elements_text(${json(memories.map(({ hash }) => hash))}))`;
  const rows = await query(store)<{ key: string; usedAt: number }>`
    with gone as (
      select id, ${selectTextHash(store, 'd')} || ${selectProjectKey(store)} as key, deleted_at,
        greatest(created_at, last_shown_at, coalesce(active_at, updated_at)) as used_at, greatest(created_at, said_at) as said_at
      from memory_documents d left join cems_ages on memory_id = id
      where deleted_at is not null and ${selectTextHash(store, 'd')} in ${hashes}
      union all select memory_id, content_hash || place, null, said_at, said_at from cems_imported
      where content_hash in ${hashes} and memory_id is not null and not exists (select from memory_documents where id = memory_id))
    select key, max(coalesce(case kind when 'supersede' then ${epochMs('said_at')} else ${epochMs('used_at')} end, ${epochMs('retired_at')})) as "usedAt"
    from gone left join cems_retired on memory_id = id and retired_at = coalesce(deleted_at, retired_at)
    group by key having bool_and(coalesce(kind in ('prune', 'archive', 'supersede'), false))`;
  return new Map(rows.map(({ key, usedAt }) => [key, usedAt]));
}

export interface LegacyImport {
  hash: string;
  projectKey: string;
  recordId: string;
}

/** Returns the records that release 0.1.0 imported for `userIds`. Only its log entries have no digest. */
export const listLegacyImports = (store: Store, userIds: string[]) => query(store)<LegacyImport>`
  select content_hash as hash, place as "projectKey", record_id as "recordId" from cems_imported
  where digest is null and place is not null and user_id = any(${uuids(userIds)})`;

/** A record that an import took, and the memory that is its own. A copy has none. */
export type LogEntry = Incoming & { memoryId?: string; labels?: string[] };

export async function logImported(store: Store, entries: LogEntry[]): Promise<void> {
  const rows = entries.map(({ memory, saidAt = null, digest, hasId, memoryId, labels }) => ({
    user_id: memory.userId,
    content_hash: memory.hash,
    place: projectKeyOf(memory),
    record_id: hasId ? memory.id : null,
    memory_id: memoryId,
    said_at: isoTime(saidAt),
    digest,
    labels,
  }));
  const columns = sql`user_id, content_hash, place, record_id, memory_id, said_at, digest, labels`;
  await query(store)`
    with logged as (
      insert into cems_imported (${columns})
      select ${columns} from jsonb_populate_recordset(null::cems_imported, ${json(rows)}) returning user_id)
    insert into cems_last_imports select distinct user_id, now() from logged
    on conflict (user_id) do update set at = excluded.at`;
}

/** Makes imports take turns, and fails if the vectors in hand are no longer the store's kind. */
export async function beginImport(transaction: Store, space: number): Promise<boolean> {
  const same = await query(transaction)`select from cems_store where vector_space = ${space} for update`;
  return same.length > 0;
}

export const refreshStatistics = (store: Store) => query(store)`analyze memory_documents, cems_imported`;
