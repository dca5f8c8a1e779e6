import { counted, number } from '../../counted.ts';
import { CemsError, EXIT } from '../../errors.ts';
import type { Store } from '../../store/db/store.ts';
import {
  destroyTombstoned,
  listAbsentMemoryIds,
  MASS_DISAPPEARANCE_DAYS,
  type NewTombstones,
  scheduleTombstones,
} from '../../store/mirror/tombstone-expiry.ts';
import type { Run } from '../run.ts';

/** Items leave files routinely, through branches, renames and formatters. */
const FILE_ABSENCE_DAYS = 30;
/** No command names the source of an orphaned mirror, so nobody is warned before its tombstones expire. */
const ORPHANED_MIRROR_ABSENCE_DAYS = 30;

/** Destroys the memories whose tombstones have expired, and reports a mass disappearance once. Throws if the source is missing. */
export async function expireTombstones({ store, request, tally }: Run, userId?: string): Promise<void> {
  const { isFiles, missingSourceError } = store.mirror!;
  let warning: string | undefined;
  if (!request.dryRun) {
    const minAbsenceDays = isFiles ? FILE_ABSENCE_DAYS : 0;
    const newTombstones = await scheduleTombstones(store, minAbsenceDays);
    if (newTombstones.isMassDisappearance) warning = describeMassDisappearance(newTombstones, minAbsenceDays);
    tally.count('tombstones_expired', await destroyExpired(store, userId));
    if (!userId) await expireOrphanedMirrors(store);
  }
  tally.count('tombstones_waiting', (await listAbsentMemoryIds(store, { userId })).length);
  if (warning) tally.fail(new CemsError(warning, EXIT.workLeft));
  if (missingSourceError) throw warning ? new CemsError(missingSourceError.message, EXIT.workLeft) : missingSourceError;
}

const destroyExpired = async (store: Store, userId?: string) =>
  destroyTombstoned(store, await listAbsentMemoryIds(store, { userId, isExpired: true }));

/** A mirror must not outlive its source, since no erasure could reach it. */
async function expireOrphanedMirrors(store: Store): Promise<void> {
  for (const { isSourceMissing, open } of await store.mirror!.listOtherMirrors()) {
    if (!isSourceMissing || !open) continue;
    const orphaned = await open();
    await scheduleTombstones(orphaned, ORPHANED_MIRROR_ABSENCE_DAYS);
    await destroyExpired(orphaned);
    await orphaned.close();
  }
}

function describeMassDisappearance({ count, sourceRowCount }: NewTombstones, minAbsenceDays: number): string {
  const days = Math.max(minAbsenceDays, MASS_DISAPPEARANCE_DAYS);
  return `${number(count)} of the source's ${counted(Math.max(count, sourceRowCount), 'memory')} disappeared. cems keeps their history for ${days} days in case they return. If they were deleted on purpose, "cems purge" destroys it now.`;
}
