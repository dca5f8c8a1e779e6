import { byId, idsOf, unique } from '../collections.ts';
import { NotFoundError, UsageError } from '../errors.ts';
import type { Context } from '../store/db/store.ts';
import { listRuns, type RunRecord } from '../store/ledger/runs.ts';
import { listMemories, type OwnedMemory } from '../store/memories/browse.ts';

/** The matches of an id or a prefix, which must all have one id. */
export function theOnly<T extends { id: string }>(matches: T[], what: string, prefix: string, listedBy: string) {
  const ids = unique(idsOf(matches));
  if (ids.length === 0)
    throw new NotFoundError(`There is no ${what} with the id "${prefix}". "${listedBy}" lists them.`);
  if (ids.length > 1) throw new UsageError(`"${prefix}" is the start of more than one ${what}'s id. Give more of it.`);
  return matches as [T, ...T[]];
}

/** A run's record for each of its jobs. */
export async function findRun({ store, userId }: Context, idPrefix: string): Promise<[RunRecord, ...RunRecord[]]> {
  return theOnly((await listRuns(store, { idPrefix, userId, limit: 5 })).reverse(), 'run', idPrefix, 'cems runs');
}

/** The memory that each prefix names, live or retired. */
export async function findMemories(
  { store, userId }: Context,
  idPrefixes: string[],
  includesTombstoned = false,
): Promise<OwnedMemory[]> {
  const found: OwnedMemory[] = [];
  for (const idPrefix of idPrefixes)
    found.push(
      ...theOnly(
        await listMemories(store, { idPrefix, userId, includesTombstoned, limit: 2 }),
        'memory',
        idPrefix,
        'cems list',
      ),
    );
  return [...byId(found).values()];
}
