import { sql } from 'kysely';
import { unique } from '../../collections.ts';
import type { Change } from '../../rules/change.ts';
import type { JournalEntry } from '../../rules/reversal.ts';
import { json, query, type Store, uuids } from '../db/store.ts';
import { selectTextHash } from '../memories/document-columns.ts';
import { buildOrderedLockCondition } from '../memories/row-locks.ts';

/**
 * Finds memories that cems retired and somebody has since restored, by any means. Each is left as it is, and so is
 * whatever took its place: otherwise the next run would merge the two the other way round.
 */
export const exemptRestored = (store: Store, userId: string) => query(store)`
  with recursive restored as (
    select r.*, d.updated_at from cems_retired r join memory_documents d on d.id = r.memory_id
    where r.user_id = ${userId} and d.deleted_at is null),
  lineage as (
    select memory_id, into_id from restored where kind not in ('prune', 'archive', 'undo')
    union
    select l.into_id, r.into_id from lineage l left join cems_retired r on r.memory_id = l.into_id
    where l.into_id is not null),
  locked as (select ${buildOrderedLockCondition(sql`select memory_id from restored union select memory_id from lineage`)}),
  -- Without a trigger on updated_at, nothing else tells that a restored memory is to age afresh.
  renewed as (
    update cems_ages set renewed_at = now()
    where (table locked) and memory_id in (select memory_id from restored where updated_at <= retired_at)),
  deleted as (
    delete from cems_retired
    where (table locked) and (memory_id, retired_at) in (select memory_id, retired_at from restored))
  insert into cems_holds
  select id, 'rewrite', ${selectTextHash(store, 'd')} from memory_documents d
  where (table locked) and id in (select memory_id from lineage) and deleted_at is null
  on conflict (memory_id, against) do update set content_hash = excluded.content_hash`;

export async function exempt(store: Store, { ids, from }: NonNullable<Change['exempts']>): Promise<void> {
  if (ids.length === 0) return;
  await query(store)`
    insert into cems_holds select id, ${from}, ${selectTextHash(store, 'd')} from memory_documents d
    where ${buildOrderedLockCondition(ids)} and id = any(${uuids(ids)})
    on conflict (memory_id, against) do update set content_hash = excluded.content_hash`;
}

/** Makes later runs meet the memories of undone changes as if for the first time: no exemption, mark or answer is left. */
export function decideAfresh(store: Store, entries: JournalEntry[]) {
  const memoryIds = unique(entries.flatMap(({ steps }) => steps.map(({ memoryId }) => memoryId)));
  const ids = uuids(memoryIds);
  const raised = entries.flatMap(({ kind, conflicts }) => (kind === 'conflict' ? conflicts : []));
  return query(store)`
    with holds as (delete from cems_holds where memory_id = any(${ids})),
    answers as (delete from cems_answers where key in (select key from cems_answer_sources where memory_id = any(${ids}))),
    marks as (delete from cems_checks where memory_id = any(${ids}) and job <> 'consolidation'),
    conflicts as (
      delete from memory_conflicts using jsonb_to_recordset(${json(raised)}) as c(a uuid, b uuid)
      where status = 'dismissed' and (doc_a_id, doc_b_id) in ((a, b), (b, a)))
    insert into cems_checks select id, 'consolidation', null, true from memory_documents
    where ${buildOrderedLockCondition(memoryIds)} and id = any(${ids}) and deleted_at is null
    on conflict (memory_id, job) do update set stamp = null, open = true`;
}

export type Exemptions = Awaited<ReturnType<typeof readExemptions>>;

/** The memories that are not to be rewritten, or not summarized, because a person took that back. */
export async function readExemptions(store: Store, userId: string) {
  await exemptRestored(store, userId);
  const rows = await store.db
    .selectFrom('cems_holds as h')
    .innerJoin('memory_documents as d', (join) =>
      join.onRef('id', '=', 'memory_id').on('h.content_hash', '=', selectTextHash(store, 'd')),
    )
    .select(['id', 'against'])
    .where('user_id', '=', userId)
    .execute();
  const from = (what: string) => new Set(rows.filter(({ against }) => against === what).map(({ id }) => id));
  return { rewrite: from('rewrite'), summary: from('summary') };
}
