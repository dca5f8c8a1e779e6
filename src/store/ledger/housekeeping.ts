import { sql } from 'kysely';
import { DAY } from '../../rules/protection.ts';
import { query, type Store } from '../db/store.ts';
import { selectTextHash } from '../memories/document-columns.ts';
import { deleteStalePairs } from './waiting-pairs.ts';

const KEPT_DAYS = { journal: 365, idleRuns: 90, staleAnswers: 30 };

/** A survivor goes back to that text when a source is erased, so change `c` is kept while one still can be. */
const HOLDS_A_SURVIVORS_OWN_TEXT = sql`exists (
  select from cems_steps s join cems_lineage l on l.memory_id = s.memory_id and l.content_hash = s.after->>'hash'
  join cems_watched w on w.memory_id = l.source_id
  where change_id = c.id and earlier_text is not null and l.source_id <> l.memory_id)`;

/** Keeps the tables that cems adds bounded. Those not named here have at most a few rows for each memory. */
export async function tidyBookkeeping(store: Store): Promise<void> {
  const before = (days: number) => new Date(Date.now() - days * DAY);
  await query(store)`
    with changes as (
      delete from cems_changes c where created_at < ${before(KEPT_DAYS.journal)} and not ${HOLDS_A_SURVIVORS_OWN_TEXT}),
    lineage as (
      delete from cems_lineage l where not exists (select from cems_watched where memory_id = l.memory_id)
        and not exists (select from cems_erased where memory_id = l.memory_id)
        and not exists (select from cems_lineage later where later.source_id = l.memory_id and later.memory_id <> l.memory_id)),
    runs as (
      delete from cems_runs r
      where started_at < case when changes > 0 then ${before(KEPT_DAYS.journal)}::timestamptz else ${before(KEPT_DAYS.idleRuns)} end
        and (dry_run or exists (select from cems_runs later where later.job = r.job and later.started_at > r.started_at and not later.dry_run and not later.partial))),
    answers as (
      delete from cems_answers where created_at < ${before(KEPT_DAYS.staleAnswers)} and key in (
        select key from cems_answer_sources s join memory_documents d on d.id = s.memory_id
        where d.deleted_at is not null or ${selectTextHash(store, 'd')} <> s.content_hash)),
    fingerprints as (delete from cems_fingerprints where memory_id in (select memory_id from cems_retired where not summarized)),
    checks as (delete from cems_checks where memory_id in (select memory_id from cems_retired)),
    pairs as (${deleteStalePairs(store)}),
    locks as (delete from cems_locks where expires_at < now() - interval '1 day')
    delete from cems_retired r
    where retired_at < ${before(KEPT_DAYS.journal)} and not exists (select from memory_documents where id = r.memory_id)
      and memory_id::text not in (select jsonb_path_query(items, '$[*].sources[*].id') #>> '{}' from cems_summaries)`;
  if (store.embedded) await vacuumLargeTables(store);
}

/** PGlite has no autovacuum, so nothing else lets it reuse the space of deleted rows. */
async function vacuumLargeTables(store: Store): Promise<void> {
  const large = await query(store)<{ schema: string; name: string }>`
    select relnamespace::regnamespace::text as schema, relname as name from pg_class
    where case when relkind = 'r' and (relnamespace = to_regnamespace(${store.schema ?? 'public'}) or relname = 'pg_statistic')
      then pg_relation_size(oid) + coalesce(pg_relation_size(reltoastrelid), 0) > 256 * 1024 end`;
  if (large.length > 0) await query(store)`vacuum ${sql.join(large.map(({ schema, name }) => sql.id(schema, name)))}`;
}
