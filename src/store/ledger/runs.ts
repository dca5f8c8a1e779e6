import { sql } from 'kysely';
import { json, ownedBy, query, type Store, startsWith } from '../db/store.ts';
import { LEASE_SECONDS } from './locks.ts';

export type RunStatus = 'running' | 'success' | 'incomplete' | 'failed' | 'interrupted' | 'locked';

interface RunOutcome {
  status: RunStatus;
  results: Record<string, number | null>;
  usage: Record<string, number | null>;
  problems: string[];
}

/** One job's part of a run. `--job all` has several with one id. */
export interface RunRecord extends RunOutcome {
  id: string;
  job: string;
  user: string | null;
  dry_run: boolean;
  partial: boolean;
  started_at: Date;
  finished_at: Date | null;
  duration_seconds: number;
  changes: number;
}

export interface RunKey {
  id: string;
  job: string;
}

export const startRun = ({ db }: Store, key: RunKey, userId?: string, dryRun = false, partial = false) =>
  db
    .insertInto('cems_runs')
    .values({ ...key, user_id: userId, dry_run: dryRun, partial })
    .execute();

export const finishRun = (store: Store, { id, job }: RunKey, outcome: RunOutcome, unjournaled = 0) =>
  query(store)`
    update cems_runs set status = ${outcome.status}, finished_at = clock_timestamp(), results = ${json(outcome.results)},
      usage = ${json(outcome.usage)}, problems = ${json(outcome.problems)}, changes = changes + ${unjournaled}
    where id = ${id} and job = ${job}`;

/** For the embedded store, where whoever opens it knows that no other run is alive. */
export const closeAbandonedRuns = (store: Store) => query(store)`
  with unlocked as (delete from cems_locks)
  update cems_runs set status = 'interrupted', finished_at = heartbeat_at where finished_at is null`;

/** True of a row `r` of `cems_runs` whose process is still at work. */
export const isAlive = (store: Store) =>
  sql`(r.finished_at is null and (${store.embedded} or r.heartbeat_at > now() - ${LEASE_SECONDS} * interval '1 second'))`;

const selectRuns = (store: Store) => sql`
  select r.id, r.job, u.username as user, dry_run, partial, started_at, finished_at, changes, results, usage, problems,
    case when finished_at is null and not ${isAlive(store)} then 'interrupted' else status end as status,
    date_part('epoch', coalesce(finished_at, heartbeat_at) - started_at) as duration_seconds
  from cems_runs r left join users u on u.id = r.user_id`;

export interface RunFilter {
  job?: string;
  since?: Date;
  limit: number;
}

type Wanted = RunFilter & { idPrefix?: string; userId?: string; jobs?: string[]; real?: boolean };

const isWanted = ({ idPrefix, userId, job, jobs = job ? [job] : undefined, since, real = false }: Wanted) =>
  sql`${ownedBy('r.user_id', userId)} and ${startsWith('r.id', idPrefix)} and not (dry_run and ${real})
    and ${jobs ? sql`r.job = any(${jobs})` : sql`true`} and ${since ? sql`started_at >= ${since}` : sql`true`}`;

/** Newest first. */
export const listRuns = (store: Store, filter: Wanted) =>
  query(
    store,
  )<RunRecord>`${selectRuns(store)} where ${isWanted(filter)} order by started_at desc limit ${filter.limit}`;

const MOST_BY_HAND = 5;

/** Of what people did between two runs of the `jobs`, only the last few are listed. The last of those counts the rest. */
export const listRunsInBrief = (store: Store, jobs: string[], filter: RunFilter) =>
  query(store)<RunRecord & { left_out: number }>`
    with listed as (${selectRuns(store)} where ${isWanted(filter)}),
    stretches as (
      select id, job, started_at, count(*) filter (where job = any(${jobs})) over (order by started_at desc) as stretch from listed),
    by_hand as (
      select id, job, row_number() over (partition by stretch order by started_at desc) as place,
        count(*) over (partition by stretch) as total
      from stretches where job <> all(${jobs}) and ${filter.job === undefined})
    select listed.*, case place when ${MOST_BY_HAND} then total - place else 0 end::int as left_out
    from listed left join by_hand using (id, job) where coalesce(place, 0) <= ${MOST_BY_HAND}
    order by started_at desc limit ${filter.limit}`;

/** The last few real runs of each job, newest first: one user's, or else those for the whole store. */
export const listRecentRuns = (store: Store, jobs: readonly string[], each: number, userId?: string) =>
  query(store)<RunRecord>`
    select recent.* from unnest(${jobs}::text[]) wanted, lateral (
      ${selectRuns(store)} where r.job = wanted and not dry_run and ${userId ? ownedBy('r.user_id', userId) : sql`not partial`}
      order by started_at desc limit ${each}) recent
    order by started_at desc`;

/** When each job last began a real run for the whole store, and when cems first saw the store. */
export async function readLastStarts(store: Store) {
  const [starts] = await query(store)<{ firstUsedAt: Date; byJob: Record<string, string> }>`
    select (select min(applied_at) from cems_migrations) as "firstUsedAt", coalesce(json_object_agg(job, at), '{}') as "byJob"
    from (select job, max(started_at) as at from cems_runs where not dry_run and not partial group by job) latest`;
  return starts!;
}
