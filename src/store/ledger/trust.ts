import { sql } from 'kysely';
import type { TrustRecord } from '../../rules/decoys.ts';
import { DAY } from '../../rules/protection.ts';
import { ownedBy, query, type Store } from '../db/store.ts';

const DISTRUST_DAYS = 30;

const inForce = ({ db }: Store) =>
  db.selectFrom('cems_trust').where(sql`coalesce(ended_at, now())`, '>', new Date(Date.now() - DISTRUST_DAYS * DAY));

export async function readTrust(store: Store, userId: string, model: string): Promise<TrustRecord> {
  const row = inForce(store)
    .where('model', '=', model)
    .where('user_id', '=', userId)
    .select(['recent', 'ended_at as endedAt']);
  return (await row.executeTakeFirst()) ?? { recent: [], endedAt: null };
}

export const saveTrust = (store: Store, userId: string, model: string, { recent, endedAt }: TrustRecord) => query(
  store,
)`
  insert into cems_trust select id, ${model}, ${recent}, ${endedAt} from users where id = ${userId}
  on conflict (user_id, model) do update set recent = excluded.recent, ended_at = excluded.ended_at`;

/** The users for whom a model, or without one any model, is not trusted. */
export const listDistrusted = (store: Store, model?: string, userId?: string) =>
  inForce(store)
    .$if(model !== undefined, (rows) => rows.where('model', '=', model!))
    .innerJoin('users', 'id', 'user_id')
    .where('ended_at', 'is not', null)
    .where(ownedBy('user_id', userId))
    .select(['model', 'username as user', 'ended_at as since'])
    .orderBy('ended_at')
    .execute();

/** Gives the number of users for whom it had ended. */
export async function restoreTrust({ db }: Store, model: string): Promise<number> {
  const rows = await db.deleteFrom('cems_trust').where('model', '=', model).returning('ended_at').execute();
  return rows.filter(({ ended_at }) => ended_at).length;
}
