import { BRAKE_DAYS, type Pause, type UserHistory } from '../../rules/ageing.ts';
import { isoTime } from '../../rules/exported.ts';
import { epochMs, json, query, type Store } from '../db/store.ts';

export async function readUserHistory(store: Store, userId: string): Promise<UserHistory> {
  const [history] = await query(store)<UserHistory>`
    select (select ${epochMs('at')} from cems_last_imports where user_id = ${userId}) as "importedAt",
      (select coalesce(json_agg(json_build_object('beganAt', ${epochMs('began_at')}, 'endedAt', ${epochMs('ended_at')})), '[]')
        from cems_pauses where user_id = ${userId}) as pauses,
      count(*)::int as "agedOut", count(*) filter (where not summarized)::int as "agedOutUnstated"
    from cems_retired
    where user_id = ${userId} and kind in ('prune', 'archive') and retired_at > now() - ${BRAKE_DAYS} * interval '1 day'`;
  return history!;
}

export function savePauses(store: Store, userId: string, pauses: Pause[]) {
  const rows = pauses.map(({ beganAt, endedAt }) => ({ began_at: isoTime(beganAt), ended_at: isoTime(endedAt) }));
  return query(store)`
    insert into cems_pauses
    select id, p.* from users, jsonb_to_recordset(${json(rows)}) as p(began_at timestamptz, ended_at timestamptz)
    where id = ${userId} on conflict (user_id, began_at) do update set ended_at = excluded.ended_at`;
}
