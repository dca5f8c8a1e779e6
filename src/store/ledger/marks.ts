import { atMost, byId, idsOf, slices } from '../../collections.ts';
import { json, query, type Store } from '../db/store.ts';
import { buildOrderedLockCondition } from '../memories/row-locks.ts';

export interface Mark {
  id: string;
  /** Any text by which the job knows that the memory is as it left it, such as its hash. Null if it is unfinished. */
  stamp: string | null;
  /** It stays due however old it gets. */
  open: boolean;
}

export const readMarks = async (store: Store, userId: string, job: string): Promise<Map<string, Mark>> =>
  byId(
    await query(store)<Mark>`
      select d.id, stamp, open from memory_documents d,
        lateral (select stamp, open from cems_checks where memory_id = d.id and job = ${job} limit 1) mark
      where user_id = ${userId} and deleted_at is null`,
  );

export async function saveMarks(store: Store, job: string, marks: Mark[]): Promise<void> {
  await atMost(2, [...slices(marks, 5000)], async (page) => {
    await query(store)`
      insert into cems_checks
      select d.id, ${job}, stamp, open from jsonb_to_recordset(${json(page)}) as c(id uuid, stamp text, open boolean)
      join memory_documents d using (id) where ${buildOrderedLockCondition(idsOf(page))}
      order by d.id for key share of d
      on conflict (memory_id, job) do update set stamp = excluded.stamp, open = excluded.open`;
  });
}
