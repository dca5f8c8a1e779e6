import { unique } from '../collections.ts';
import { labelChanges } from '../rules/edit-between.ts';
import type { JournalEntry } from '../rules/reversal.ts';
import type { Store } from '../store/db/store.ts';
import { readEarlierTexts } from '../store/ledger/read-journal.ts';
import { readMemories } from '../store/memories/memories.ts';
import { findTombstonedIds } from '../store/mirror/tombstones.ts';

export type PastChange = Awaited<ReturnType<typeof describeChanges>>[number];

/** Journal entries with their memories' texts as they were at the time. */
export async function describeChanges(store: Store, entries: JournalEntry[]) {
  const ids = unique(entries.flatMap(({ steps }) => steps.map(({ memoryId }) => memoryId)));
  const tombstonedIds = await findTombstonedIds(store, ids);
  const texts = await readEarlierTexts(
    store,
    ids.filter((id) => !tombstonedIds.has(id)),
  );
  for (const { id, hash, content } of (await readMemories(store, ids)).values()) texts.set(id + hash, content);
  const textOf = (id: string, hash: string) =>
    texts.get(id + hash) ?? (tombstonedIds.has(id) ? '(no longer in the source)' : '(this text is no longer kept)');
  return entries.map(({ id, kind, reason, score, steps, runId, job, at, undoneAt }) => ({
    id,
    kind,
    reason: steps.some(({ memoryId }) => tombstonedIds.has(memoryId))
      ? 'the reason may quote a memory that is no longer in the source'
      : (reason ?? 'the reason went with a destroyed memory or erased words'),
    score,
    run_id: runId,
    job,
    at,
    undone_at: undoneAt,
    memories: steps.map(({ memoryId: id, action, into, before, after }) => ({
      id,
      action,
      into,
      content: textOf(id, before.hash),
      new_content: before.hash === after.hash ? undefined : textOf(id, after.hash),
      ...labelChanges(before, after),
    })),
  }));
}
