import { type RawBuilder, sql } from 'kysely';
import { byId, slices } from '../../collections.ts';
import { getStoredContent, getStoredHash } from '../../rules/distillation.ts';
import { isoTime } from '../../rules/exported.ts';
import type { Memory, MemoryInfo } from '../../rules/memory.ts';
import { epochMs, json, query, type Store, uuids } from '../db/store.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';
import {
  isCondensedByServer,
  selectShortText,
  selectTeamId,
  selectText,
  selectTextHash,
  selectUnknownValues,
} from './document-columns.ts';

/** True if somebody has changed the text of `d` since cems last saw it, and null if cems never did. */
const isEditedSinceSeen = (store: Store) =>
  sql`(age.seen_hash <> ${selectTextHash(store, 'd')} and not ${isCondensedByServer(store, 'd', 'age.seen_bytes')})`;

/** The columns of a `MemoryInfo`. */
const selectInfo = (store: Store) => sql`d.id, d.user_id as "userId", d.scope, ${selectTeamId(store, 'd')} as "teamId",
  ${selectUnknownValues(store, 'd')} as "unknownValues", nullif(d.source_ref, '') as project,
  d.category, coalesce(to_json(array_remove(d.tags, null)), '[]') as tags, ${selectTextHash(store, 'd')} as hash,
  coalesce(${epochMs('d.created_at')}, ${epochMs('d.updated_at')}, 0) as "createdAt",
  coalesce(greatest(${epochMs('d.created_at')}, ${epochMs('age.said_at')},
    case when ${isEditedSinceSeen(store)} then ${epochMs('d.updated_at')} end), ${epochMs('d.updated_at')}, 0) as "saidAt",
  case when ${isEditedSinceSeen(store)} is not true then ${epochMs('age.said_since')} end as "saidSince",
  (d.created_at > 'epoch' and age.undated is not true or age.said_at is not null or ${isEditedSinceSeen(store)})
    is true as "isDated",
  coalesce(${epochMs('d.updated_at')}, ${epochMs('d.created_at')}, 0) as "updatedAt",
  ${epochMs('d.last_shown_at')} as "lastShownAt",
  coalesce(case when age.written_at = d.updated_at then ${epochMs('age.active_at')} end,
    ${epochMs('d.updated_at')}, ${epochMs('d.created_at')}, 0) as "activeAt",
  ${epochMs('age.renewed_at')} as "renewedAt", age.use_recorded is not false as "useRecorded"`;

/** The join that `memoryColumns` needs after `memory_documents d`. By index, lest each user's turn scan everybody's rows. */
export const AGES = sql`left join lateral (select * from cems_ages where memory_id = d.id limit 1) age on true`;

/** The columns of a `Memory`, from `memory_documents d`. */
export const memoryColumns = (store: Store) => sql`${selectInfo(store)}, ${selectText(store, 'd')} as content,
  ${selectShortText(store, 'd')} as "shortContent", d.title, d.source,
  ${epochMs('d.deleted_at')} as "retiredAt", d.shown_count as shown,
  ${sql.raw(store.hasFeedbackCounts ? 'd.relevant_count as relevant, d.noise_count as noise' : '0 as relevant, 0 as noise')}
  ${sql.raw(store.hasSnippetNoiseCount ? ', d.noise_snippet_count as "snippetNoise"' : '')}`;

/** A user's live memories, oldest first. */
export const listLive = (store: Store, userId: string) => query(store)<MemoryInfo>`
  select ${selectInfo(store)} from memory_documents d ${AGES} where d.user_id = ${userId} and d.deleted_at is null
  order by d.created_at, d.id`;

const selectByIds = (store: Store, ids: string[]) =>
  sql`select ${memoryColumns(store)} from memory_documents d ${AGES} 
    where d.id = any(${uuids(ids)}) and ${isNotTombstoned('d.id')}`;

/** Returns live and retired memories by id. Tombstoned ones are omitted. */
export async function readMemories(store: Store, ids: readonly string[]): Promise<Map<string, Memory>> {
  const pages: Memory[][] = [];
  for (const page of slices(ids, 2000)) pages.push(await query(store)<Memory>`${selectByIds(store, page)}`);
  return byId(pages.flat());
}

export const lockMemories = async (transaction: Store, ids: string[]): Promise<Map<string, Memory>> =>
  byId(await query(transaction)<Memory>`${selectByIds(transaction, ids)} order by d.id for update of d`);

const asRows = (memories: Memory[]) => sql`jsonb_to_recordset(${json(
  memories.map((memory) => ({
    ...memory,
    content: getStoredContent(memory),
    detailed: memory.shortContent == null ? null : memory.content,
    hash: getStoredHash(memory),
    bytes: Buffer.byteLength(getStoredContent(memory)),
    created: isoTime(memory.createdAt),
    updated: isoTime(memory.updatedAt),
    last_shown: isoTime(memory.lastShownAt),
    retired: isoTime(memory.retiredAt),
  })),
)}) as m(id uuid, "userId" uuid, "teamId" uuid, scope text, category text, title text, source text, project text,
  tags text[], content text, detailed text, hash text, bytes int, created timestamptz, updated timestamptz,
  last_shown timestamptz, retired timestamptz, shown int, relevant int, noise int, "snippetNoise" int, "unknownValues" text)`;

type ColumnValue = [column: RawBuilder<unknown>, value: RawBuilder<unknown>];

/** The columns that only some schemas have and that a change may write, each with its value in a row `m` of `asRows`. */
function listOptionalColumns({ hasFeedbackCounts, hasSnippetNoiseCount, hasDetailedContent }: Store): ColumnValue[] {
  const values = {
    ...(hasFeedbackCounts && { relevant_count: sql`m.relevant`, noise_count: sql`m.noise` }),
    ...(hasSnippetNoiseCount && { noise_snippet_count: sql`coalesce(m."snippetNoise", 0)` }),
    ...(hasDetailedContent && { content_detailed: sql`m.detailed` }),
  };
  return Object.entries(values).map(([name, value]) => [sql.id(name), value]);
}

const prefixCommas = (items: RawBuilder<unknown>[]) =>
  sql.join(
    items.map((item) => sql`, ${item}`),
    sql``,
  );

/** A derived memory takes its sources' values in the unknown columns. An added or imported one takes their defaults. */
export async function insertMemories(store: Store, memories: Memory[]): Promise<void> {
  if (memories.length === 0) return;
  const columns = listOptionalColumns(store);
  if (store.hasTeams) columns.push([sql`team_id`, sql`m."teamId"`]);
  const unknownValues = sql`(jsonb_populate_record(null::memory_documents, m."unknownValues"::jsonb))`;
  if (memories.every((memory) => memory.unknownValues !== undefined))
    for (const name of store.unknownColumns) columns.push([sql.id(name), sql`${unknownValues}.${sql.id(name)}`]);
  await query(store)`
    insert into memory_documents (id, user_id, scope, category, title, source, source_ref, tags, content,
      content_hash, content_bytes, created_at, updated_at, last_shown_at, deleted_at, shown_count
      ${prefixCommas(columns.map(([column]) => column))})
    select id, "userId", scope, category, title, source, project, tags, content,
      hash, bytes, created, updated, last_shown, retired, shown ${prefixCommas(columns.map(([, value]) => value))}
    from ${asRows(memories)}`;
}

/** Writes memories, and restores those that are live. A date keeps its own microseconds, so that an undo gives it back exactly. */
export async function updateMemories(store: Store, memories: Memory[]): Promise<void> {
  if (memories.length === 0) return;
  await query(store)`
    update memory_documents d set content = m.content, content_hash = m.hash, content_bytes = m.bytes,
      category = m.category, tags = m.tags, shown_count = m.shown, updated_at = now(),
      deleted_at = case when m.retired is not null then d.deleted_at end,
      title = m.title, source = m.source,
      created_at = m.created + (d.created_at - date_trunc('milliseconds', d.created_at)),
      last_shown_at = case when date_trunc('milliseconds', d.last_shown_at) = m.last_shown
        then d.last_shown_at else m.last_shown end
      ${prefixCommas(listOptionalColumns(store).map(([column, value]) => sql`${column} = ${value}`))}
    from ${asRows(memories)} where d.id = m.id`;
}

/** For a mirror, whose memories are whatever their source says. */
export async function replaceMemories(store: Store, memories: Memory[]): Promise<void> {
  if (memories.length === 0) return;
  await query(store)`
    update memory_documents d set user_id = m."userId", team_id = m."teamId", source_ref = m.project, category = m.category,
      tags = m.tags, content = m.content, content_hash = m.hash, content_bytes = m.bytes, created_at = m.created,
      updated_at = m.updated, deleted_at = null
    from ${asRows(memories)} where d.id = m.id`;
}

/** Notes that cems has just written these rows, which makes none of them any fresher. */
export async function recordAges(store: Store, memories: Memory[]): Promise<void> {
  if (memories.length === 0) return;
  const rows = memories.map(
    ({ id, hash, createdAt, saidAt, saidSince, isDated, activeAt, renewedAt, useRecorded }) => ({
      id,
      active_at: isoTime(activeAt),
      renewed_at: isoTime(renewedAt),
      use_recorded: useRecorded,
      seen_hash: hash,
      said_at: isoTime(isDated && saidAt > createdAt ? saidAt : null),
      said_since: isoTime(saidSince),
      undated: !isDated,
    }),
  );
  await query(store)`
    insert into cems_ages (memory_id, written_at, active_at, renewed_at, use_recorded, seen_hash, said_at, said_since, undated,
      seen_bytes)
    select id, d.updated_at, active_at, renewed_at, use_recorded, seen_hash, said_at, said_since, undated, d.content_bytes
    from jsonb_to_recordset(${json(rows)}) as m(id uuid, active_at timestamptz, renewed_at timestamptz,
      use_recorded boolean, seen_hash text, said_at timestamptz, said_since timestamptz, undated boolean)
    left join lateral (select updated_at, content_bytes from memory_documents where id = m.id limit 1) d on true
    on conflict (memory_id) do update set written_at = excluded.written_at, active_at = excluded.active_at,
      renewed_at = excluded.renewed_at, use_recorded = excluded.use_recorded, seen_hash = excluded.seen_hash,
      said_at = excluded.said_at, said_since = excluded.said_since, undated = excluded.undated, seen_bytes = excluded.seen_bytes`;
}

/**
 * Notes each text as it is now, since `updated_at` alone cannot tell a later edit from a showing. A distilled memory has
 * new vectors, so its fingerprint is dropped.
 */
export const noteTexts = (store: Store, userId: string) => query(store)`
  with changed as (
    select d.id, ${selectTextHash(store, 'd')} as hash, d.content_bytes, age.seen_bytes,
      case when ${isEditedSinceSeen(store)} then d.updated_at else age.said_at end as said_at,
      case when ${isEditedSinceSeen(store)} is not true then age.said_since end as said_since
    from memory_documents d ${AGES}
    where d.user_id = ${userId} and d.deleted_at is null and (age.seen_hash is distinct from ${selectTextHash(store, 'd')}
      or ${sql.lit(store.hasDetailedContent)} and age.seen_bytes is distinct from d.content_bytes)
    for key share of d skip locked),
  fingerprints as (delete from cems_fingerprints where memory_id in (select id from changed where seen_bytes <> content_bytes))
  insert into cems_ages (memory_id, seen_hash, seen_bytes, said_at, said_since)
  select id, hash, content_bytes, said_at, said_since from changed
  on conflict (memory_id) do update set seen_hash = excluded.seen_hash, seen_bytes = excluded.seen_bytes,
    said_at = excluded.said_at, said_since = excluded.said_since`;
