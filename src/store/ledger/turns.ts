import { epochMs, query, type Store } from '../db/store.ts';
import type { User } from '../memories/users.ts';
import { isAlive, type RunKey } from './runs.ts';

/** Active users, those who have waited longest for a job first. */
export const usersInTurn = (store: Store, job: string) => query(store)<User>`
  select u.id, u.username as name, true as active, ${epochMs('v.passed_over_at')} as "passedOverAt"
  from users u left join cems_visits v on v.user_id = u.id and v.job = ${job}
  where u.is_active is not false order by v.passed_over_at, v.served_at nulls first, u.username`;

interface LastTurn {
  /** When the last run that left nothing untracked began on this user. */
  beganAt: number | null;
  /** A run with the same request, at work at the same time as this one, has already done this user. */
  doneElsewhere: boolean;
}

export async function readLastTurn(store: Store, userId: string, run: RunKey, request: string): Promise<LastTurn> {
  const [turn] = await query(store)<LastTurn>`
    select ${epochMs('v.began_at')} as "beganAt", exists (
      select from cems_runs r, (select min(started_at) as started_at from cems_runs where id = ${run.id}) mine
      where r.id = v.completed_by and r.job = v.job and v.completed_request = ${request}
        and (greatest(r.finished_at, r.heartbeat_at, v.served_at) > mine.started_at or ${isAlive(store)})
      ) as "doneElsewhere"
    from cems_visits v where v.user_id = ${userId} and v.job = ${run.job}`;
  return turn ?? { beganAt: null, doneElsewhere: false };
}

/** `completed` is the request, or null when work was left undone. */
type Ending = { completed: string | null; passedOver: boolean };

export const recordTurn = (store: Store, userId: string, run: RunKey, { completed, passedOver }: Ending) =>
  query(store)`
    insert into cems_visits as v (user_id, job, served_at, completed_by, completed_request, passed_over_at)
    select id, ${run.job}, clock_timestamp(), ${run.id}, ${completed},
      (select started_at from cems_runs where id = ${run.id} and job = ${run.job} and ${passedOver})
    from users where id = ${userId}
    on conflict (user_id, job) do update
    set completed_by = excluded.completed_by, completed_request = excluded.completed_request,
      served_at = case when ${passedOver} then v.served_at else excluded.served_at end,
      passed_over_at = case when ${passedOver} then least(v.passed_over_at, excluded.passed_over_at) end`;

export const recordBeginning = (store: Store, userId: string, job: string, at: number) => query(store)`
  insert into cems_visits (user_id, job, began_at) select id, ${job}, ${new Date(at)} from users where id = ${userId}
  on conflict (user_id, job) do update set began_at = excluded.began_at`;
