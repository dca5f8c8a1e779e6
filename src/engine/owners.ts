import { unique } from '../collections.ts';
import { UsageError } from '../errors.ts';
import { DEFAULT_USER } from '../rules/memory.ts';
import type { Settings } from '../settings/load-settings.ts';
import { spelt } from '../settings/source.ts';
import type { Store } from '../store/db/store.ts';
import { ensureUsers, listUsers, type User } from '../store/memories/users.ts';

/** Whose a memory is when nobody says: the only user, or in a store without one, a new one. */
export function impliedUser(users: User[]): string {
  if (users.length === 1) return users[0]!.name;
  if (users.length === 0 || users.some(({ name }) => name === DEFAULT_USER)) return DEFAULT_USER;
  throw new UsageError('The store has several users. Say which with --user NAME.');
}

/** Finds users by name or id, and creates those that are new. A dry run only pretends to. */
export async function ownerIds(store: Store, names: string[], dryRun = false): Promise<Map<string, string>> {
  const idsOf = (users: User[]) =>
    new Map(users.flatMap(({ id, name }) => [id, name].map((key) => [key, id] as const)));
  const known = idsOf(await listUsers(store));
  const strangers = unique(names).filter((name) => !known.has(name));
  if (!dryRun && strangers.length > 0) return idsOf(await ensureUsers(store, strangers));
  for (const name of strangers) known.set(name, crypto.randomUUID());
  return known;
}

export function refuseOnSource({ CEMS_SOURCE: source }: Settings): void {
  if (source)
    throw new UsageError(
      `Only its own application adds memories to ${spelt(source)}. Unset CEMS_SOURCE to add them to a store of cems's own.`,
    );
}
