import { sql } from 'kysely';
import { toSql } from 'pgvector';
import { idsOf } from '../../collections.ts';
import type { Memory } from '../../rules/memory.ts';
import { ownedBy, pgvector, query, type Store, startsWith, uuids } from '../db/store.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';
import { containsText } from './document-columns.ts';
import { AGES, memoryColumns } from './memories.ts';
import { inProject } from './projects.ts';
import { buildOrderedLockCondition } from './row-locks.ts';

export type OwnedMemory = Memory & { user: string };

export interface MemoryFilter {
  idPrefix?: string;
  userId?: string;
  project?: string;
  category?: string;
  /** A stretch of the text, taken literally. */
  matching?: string;
  /** Left out, both kinds match. */
  retired?: boolean;
  includesTombstoned?: boolean;
  limit: number;
  offset?: number;
}

const isWanted = (
  store: Store,
  { idPrefix, userId, project, category, matching, retired, includesTombstoned }: MemoryFilter,
) =>
  sql.join(
    [
      ownedBy('d.user_id', userId),
      startsWith('d.id', idPrefix),
      inProject('d', project),
      !includesTombstoned && isNotTombstoned('d.id'),
      matching !== undefined && containsText(store, 'd', matching),
      category !== undefined && sql`d.category = ${category}`,
      retired !== undefined && sql`(d.deleted_at is not null) = ${retired}`,
    ].filter(Boolean),
    sql` and `,
  );

/** Newest first. */
export const listMemories = (store: Store, filter: MemoryFilter) => query(store)<OwnedMemory>`
  select ${memoryColumns(store)}, u.username as user
  from (select * from memory_documents d where ${isWanted(store, filter)}
    order by d.created_at desc, d.id limit ${filter.limit} offset ${filter.offset ?? 0}) d
  ${AGES} join users u on u.id = d.user_id order by d.created_at desc, d.id`;

export async function listIds({ db }: Store, userId: string, withRetired: boolean): Promise<string[]> {
  const own = db
    .selectFrom('memory_documents as d')
    .select('id')
    .where('user_id', '=', userId)
    .where(isNotTombstoned('d.id'));
  const wanted = withRetired ? own : own.where('deleted_at', 'is', null);
  return idsOf(await wanted.orderBy('created_at').orderBy('id').execute());
}

/** A summary has no project of its own, but may hold all that is left of a project's memory. */
const speaksOf = (project: string | undefined) => sql`(${inProject('d', project)} or d.id in (
  select memory_id from cems_summaries, lateral (select item->>'project' as source_ref from jsonb_array_elements(items) item) line
  where ${inProject('line', project)}))`;

/** By each memory's closest chunk, and exact: an HNSW scan filters only after it has picked its few candidates. */
export const nearestMemories = (store: Store, vector: Float32Array, { project, ...filter }: MemoryFilter) =>
  query(store)<OwnedMemory & { score: number }>`
    select ${memoryColumns(store)}, u.username as user, 1 - distance as score
    from (
      select d.id, min(${pgvector(store, 'cosine_distance')}(c.embedding, ${toSql(Array.from(vector))})) as distance
      from memory_documents d join memory_chunks c on c.document_id = d.id
      where ${isWanted(store, filter)} and ${speaksOf(project)}
      group by d.id order by distance, d.id limit ${filter.limit}) hits
    join memory_documents d using (id) ${AGES} join users u on u.id = d.user_id where distance < 1 order by distance, d.id`;

export const markShown = (store: Store, ids: string[]) => query(store)`
  update memory_documents set shown_count = shown_count + 1, last_shown_at = now()
  where ${buildOrderedLockCondition(ids, 'no key update')} and id = any(${uuids(ids)})`;
