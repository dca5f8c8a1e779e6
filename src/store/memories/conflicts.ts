import { sql } from 'kysely';
import { unique } from '../../collections.ts';
import type { ConflictStatus } from '../../rules/change.ts';
import type { Conflict, ExplainedMove } from '../../rules/conflict-moves.ts';
import { newerOf } from '../../rules/fold.ts';
import { json, ownedBy, query, type Store, startsWith, uuids } from '../db/store.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';
import { readMemories } from './memories.ts';
import { inProject } from './projects.ts';

export const conflictsOf = (store: Store, memoryIds: string[]) => query(store)<Conflict>`
  select least(doc_a_id, doc_b_id) as a, greatest(doc_a_id, doc_b_id) as b, status, explanation from memory_conflicts
  where doc_a_id = any(${uuids(memoryIds)}) or doc_b_id = any(${uuids(memoryIds)})`;

export const openConflictsOf = (store: Store, userId: string) => query(store)<Conflict>`
  select least(doc_a_id, doc_b_id) as a, greatest(doc_a_id, doc_b_id) as b, status, explanation from memory_conflicts
  where user_id = ${userId} and status = 'open' order by 1, 2`;

export async function writeConflicts(store: Store, moves: ExplainedMove[]): Promise<void> {
  if (moves.length === 0) return;
  const sameConflict = sql`(c.doc_a_id, c.doc_b_id) in ((m.a, m.b), (m.b, m.a))`;
  await query(store)`
    with m as (
      select *, case when "to" <> 'open' then now() end as closed_at
      from jsonb_to_recordset(${json(moves)}) as m(a uuid, b uuid, "from" text, "to" text, explanation text)),
    removed as (delete from memory_conflicts c using m where ${sameConflict} and m.to is null),
    moved as (
      update memory_conflicts c set status = m.to, resolved_at = m.closed_at
      from m where ${sameConflict} and m.to is not null and m.from is not null)
    insert into memory_conflicts (user_id, doc_a_id, doc_b_id, explanation, status, resolved_at)
    select d.user_id, a, b, explanation, m.to, closed_at from m join memory_documents d on d.id = m.a
    where m.from is null and m.to is not null on conflict do nothing`;
}

/** Closes the open conflicts of memories that somebody else has deleted. */
export const closeOrphanedConflicts = (store: Store, userId: string) => query(store)`
  update memory_conflicts c set status = 'resolved', resolved_at = now()
  where status = 'open' and user_id = ${userId}
    and (select bool_or(deleted_at is not null and ${isNotTombstoned('d.id')}) from memory_documents d where id in (doc_a_id, doc_b_id))`;

export interface MemoryPair {
  id: string;
  user: string;
  project: string | null;
  doc_a_id: string;
  doc_b_id: string;
  explanation: string;
  doc_a_content: string;
  doc_b_content: string;
  doc_a_created_at: Date;
  doc_b_created_at: Date;
  doc_a_said_at: Date;
  doc_b_said_at: Date;
  /** False if that is only when cems first saw it. */
  doc_a_dated: boolean;
  doc_b_dated: boolean;
  /** Null if both were said within a minute, or a date is unknown. */
  newer: 'a' | 'b' | null;
}

type SideDetail = `doc_${'a' | 'b'}_${'content' | 'said_at' | 'dated'}` | 'newer';
export type PairRow = Omit<MemoryPair, SideDetail>;

/** Adds each side's text, and when it was said. A pair is left out if a side has been destroyed meanwhile. */
export async function withDates<Row extends PairRow>(
  store: Store,
  rows: Row[],
): Promise<(Row & Pick<MemoryPair, SideDetail>)[]> {
  const memories = await readMemories(store, unique(rows.flatMap((row) => [row.doc_a_id, row.doc_b_id])));
  return rows.flatMap((row) => {
    const [a, b] = [memories.get(row.doc_a_id), memories.get(row.doc_b_id)];
    if (!a || !b) return [];
    return {
      ...row,
      doc_a_content: a.content,
      doc_b_content: b.content,
      doc_a_said_at: new Date(a.saidAt),
      doc_b_said_at: new Date(b.saidAt),
      doc_a_dated: a.isDated,
      doc_b_dated: b.isDated,
      newer: newerOf(a, b),
    };
  });
}

/** Most of a `PairRow`, from the documents `a` and `b`. */
export const PAIR_COLUMNS = sql`(select username from users where id = a.user_id) as user,
  nullif(a.source_ref, '') as project, a.id as doc_a_id, b.id as doc_b_id,
  a.created_at as doc_a_created_at, b.created_at as doc_b_created_at`;

export interface ConflictFilter {
  status?: ConflictStatus;
  idPrefix?: string;
  userId?: string;
  project?: string;
  limit: number;
}

/** Newest first. An open conflict whose memory somebody else has deleted is over, and is left out. */
const selectConflicts = (store: Store, { status, idPrefix, userId, project, limit }: ConflictFilter) =>
  query(store)<PairRow & { status: ConflictStatus; created_at: Date; total: number }>`
  select c.id, ${PAIR_COLUMNS}, explanation, status, c.created_at, count(*) over ()::int as total
  from memory_conflicts c join memory_documents a on a.id = doc_a_id join memory_documents b on b.id = doc_b_id
  where ${ownedBy('a.user_id', userId)} and ${ownedBy('b.user_id', userId)} and ${inProject('a', project)}
    and (status <> 'open' or (a.deleted_at is null and b.deleted_at is null))
    and ${isNotTombstoned('a.id')} and ${isNotTombstoned('b.id')}
    and ${status ? sql`status = ${status}` : sql`true`} and ${startsWith('c.id', idPrefix)}
  order by c.created_at desc, c.id limit ${limit}`;

/** `total` counts those beyond the limit too. */
export async function listConflicts(store: Store, filter: ConflictFilter) {
  const rows = await selectConflicts(store, filter);
  const conflicts = await withDates(
    store,
    rows.map(({ total: _, ...conflict }) => conflict),
  );
  return { count: conflicts.length, total: rows[0]?.total ?? 0, conflicts };
}
