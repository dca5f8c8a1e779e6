// Locks are rows with a lease, not advisory locks, which a transaction pooler would break.
import { sql } from 'kysely';
import { query, type Store } from '../db/store.ts';

export const LEASE_SECONDS = 12;

/** The embedded store needs no expiry: it has one process, and opening it clears what a killed one left. */
const expiry = (store: Store) =>
  store.embedded ? sql`'infinity'` : sql`now() + ${LEASE_SECONDS} * interval '1 second'`;

export async function tryLock(store: Store, name: string, runId: string): Promise<boolean> {
  const taken = await query(store)`
    insert into cems_locks values (${name}, ${runId}, ${expiry(store)})
    on conflict (name) do update set run_id = excluded.run_id, expires_at = excluded.expires_at
    where cems_locks.expires_at < now() returning 1`;
  return taken.length > 0;
}

export const unlock = ({ db }: Store, name: string, runId: string) =>
  db.deleteFrom('cems_locks').where('name', '=', name).where('run_id', '=', runId).execute();

/** Shows that a run is alive, and gives the locks that it still holds. */
export async function heartbeat(store: Store, runId: string): Promise<string[]> {
  const held = await query(store)<{ name: string }>`
    with beat as (update cems_runs set heartbeat_at = now() where id = ${runId} and finished_at is null)
    update cems_locks set expires_at = ${expiry(store)} where run_id = ${runId} returning name`;
  return held.map(({ name }) => name);
}
