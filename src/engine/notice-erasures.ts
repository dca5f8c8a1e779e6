import type { Store } from '../store/db/store.ts';
import { acceptHousekeeping, readErasures } from '../store/ledger/erasures.ts';

/** One query for a whole run. Gives the users who have erasures to follow, and how many rows were merely tidied away. */
export async function noticeErasures(store: Store, userId?: string, dryRun = false) {
  const found = await readErasures(store, userId);
  const erasures = found.filter(({ how }) => how !== 'housekeeping');
  const tidied = found.length - erasures.length;
  if (tidied > 0 && !dryRun) await acceptHousekeeping(store);
  return { userIds: new Set(erasures.map((erasure) => erasure.userId)), tidied };
}
