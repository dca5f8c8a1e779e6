import { idsOf, slices, unique } from '../collections.ts';
import { catchUpOnErasures } from '../engine/catch-up.ts';
import { manualRun } from '../engine/manual-run.ts';
import { DAY } from '../rules/protection.ts';
import { describeResiduals } from '../rules/residuals.ts';
import type { Context } from '../store/db/store.ts';
import { forgetErased } from '../store/ledger/forget-erased.ts';
import { listResidualIds } from '../store/ledger/residuals.ts';
import { destroyRetired, listDueForPurge } from '../store/memories/retired.ts';
import { destroyTombstoned, listAbsentMemoryIds } from '../store/mirror/tombstone-expiry.ts';

type PurgePlan = Awaited<ReturnType<typeof planPurge>>;

/** Without its source, a mirror has no live text to revert. */
const followErasures = async (context: Context): Promise<string[]> =>
  context.store.mirror?.missingSourceError ? [] : catchUpOnErasures(context);

/**
 * Listed first, so that exactly what a person agreed to is destroyed. Erasures are followed, as by any job. Without `days`,
 * no memory is due for its age.
 */
export async function planPurge(context: Context, days?: number) {
  const { store, userId } = context;
  const notes = await followErasures(context);
  const before = new Date(days === undefined ? 0 : Date.now() - days * DAY);
  const due = await listDueForPurge(store, before, userId);
  const absentIds = await listAbsentMemoryIds(store, { userId });
  return { ids: idsOf(due), absentIds, remains: due.some(({ early }) => early), before, notes };
}

/** With no memory to destroy there is no run, but erased words still leave the other tables. */
export async function purge(context: Context, plan: PurgePlan, signal?: AbortSignal) {
  const { store, userId } = context;
  const { ids, absentIds, before, notes } = plan;
  const clearErasedTexts = async () => ({
    erased_memories: await forgetErased(store, userId),
    problems: describeResiduals(await listResidualIds(store, userId)),
    notes,
  });
  if (ids.length + absentIds.length === 0) return { destroyed: 0, ...(await clearErasedTexts()) };
  return manualRun(context, 'purge', async (_, record) => {
    record.destroyed = await destroyTombstoned(store, absentIds);
    const remainingIds = [...ids];
    if (absentIds.length > 0) {
      notes.push(...(await followErasures(context)));
      remainingIds.push(...idsOf(await listDueForPurge(store, new Date(0), userId)));
    }
    const cleared = await clearErasedTexts();
    for (const page of slices(unique(remainingIds), 500)) {
      signal?.throwIfAborted();
      record.destroyed += await destroyRetired(store, page, before);
    }
    return { destroyed: record.destroyed, ...cleared };
  });
}
