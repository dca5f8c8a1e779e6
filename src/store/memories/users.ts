import { sql } from 'kysely';
import { idsOf } from '../../collections.ts';
import { NotFoundError } from '../../errors.ts';
import { query, type Store, uuids } from '../db/store.ts';

export interface User {
  id: string;
  name: string;
  active: boolean;
  /** Since when a job's spent budget has left them without an answer. */
  passedOverAt?: number | null;
}

const selectUsers = ({ db }: Store) =>
  db.selectFrom('users').select(['id', 'username as name', sql<boolean>`is_active is not false`.as('active')]);

export const listUsers = (store: Store): Promise<User[]> => selectUsers(store).orderBy('username').execute();

export const usersWithKeyPrefix = (store: Store, prefix: string) =>
  selectUsers(store).select('api_key_hash as keyHash').where('api_key_prefix', '=', prefix).execute();

export const hasKeyHolder = async (store: Store): Promise<boolean> =>
  (await selectUsers(store).where('api_key_hash', 'like', '$2%').execute()).some(({ active }) => active);

export async function findUser(store: Store, name: string): Promise<User> {
  const users = await listUsers(store);
  const user = users.find((each) => each.name === name);
  if (user) return user;
  const known = users.slice(0, 10).map((each) => each.name);
  throw new NotFoundError(`There is no user "${name}". Known users: ${known.join(', ') || 'none yet'}.`);
}

export async function usersLargerThan(store: Store, memories: number): Promise<Set<string>> {
  const rows = await query(store)<{ id: string }>`
    select id from users u
    where exists (select from memory_documents where user_id = u.id and deleted_at is null offset ${memories})`;
  return new Set(idsOf(rows));
}

/** Users made here have no key that could ever match. A newer CEMS server's table has no default for any column. */
export async function ensureUsers(store: Store, names: string[]): Promise<User[]> {
  await query(store)`
    insert into users (id, username, api_key_hash, api_key_prefix, created_at, last_active, is_active, is_admin, settings)
    select gen_random_uuid(), name, '!', 'no-key-' || left(md5(name), 12), now(), now(), true, false, '{}'
    from unnest(${names}::text[]) name on conflict do nothing`;
  return listUsers(store);
}

/** Dropping an unknown team instead would put its memories in the same audience as another's. */
export const ensureTeams = (store: Store, ids: string[]) => query(store)`
  insert into teams (id, name, company_id) select id, id::text, 'imported' from unnest(${uuids(ids)}) id
  on conflict do nothing`;
