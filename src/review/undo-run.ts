import { idsOf, sum, unique } from '../collections.ts';
import { counted } from '../counted.ts';
import { manualRun, SETBACKS } from '../engine/manual-run.ts';
import { modelsFor } from '../engine/models.ts';
import type { VectorWriter } from '../engine/vectors/vector-writer.ts';
import { CemsError, EXIT, Refusal } from '../errors.ts';
import { getStoredContent } from '../rules/distillation.ts';
import { inTransactions } from '../rules/effect.ts';
import type { EmbeddedText } from '../rules/memory.ts';
import { type JournalEntry, reverseOf } from '../rules/reversal.ts';
import type { Context } from '../store/db/store.ts';
import { decideAfresh, exemptRestored } from '../store/ledger/exemptions.ts';
import { readEarlierChunks, readJournal } from '../store/ledger/read-journal.ts';
import { listRuns } from '../store/ledger/runs.ts';
import { readMemories } from '../store/memories/memories.ts';
import { findTombstonedIds } from '../store/mirror/tombstones.ts';
import { readVectorSpace } from '../store/vectors/vector-space.ts';
import { theOnly } from './find-one.ts';

/**
 * Takes back a run's changes, newest first, or one change. One that has been overtaken by a later edit is skipped and named.
 * Later runs leave the memories as they are, unless `retry` is set.
 */
export async function undoRun(context: Context, idPrefix: string, retry = false) {
  const { store } = context;
  const { runId, journal, destroyedCount } = await findUndoable(context, idPrefix);
  const entries = journal.filter(({ undoneAt }) => !undoneAt).reverse();
  const vectors = modelsFor(context).vectors;

  return manualRun(context, 'undo', async (apply, record) => {
    const skipped: { id: string; kind: string; memory_ids: string[]; reason: string }[] = [];
    const skip = (entry: JournalEntry, reason: string) =>
      skipped.push({ id: entry.id, kind: entry.kind, memory_ids: memoriesOf(entry), reason });
    for (const group of inTransactions(entries, memoriesOf)) {
      const memories = await readMemories(store, group.flatMap(memoriesOf));
      const texts = await earlierTexts(context, vectors, group);
      const journals = await journalsOf(context, group);
      const tombstonedIds = await findTombstonedIds(store, group.flatMap(memoriesOf));
      const reversals = group.flatMap((entry) => {
        const isTombstoned = memoriesOf(entry).some((id) => tombstonedIds.has(id));
        const change = isTombstoned ? ROW_IS_ABSENT : reverseOf(entry, memories, texts, journals);
        if (typeof change !== 'string') return { entry, change };
        skip(entry, change);
        return [];
      });
      const outcomes = await apply(reversals.map(({ change }) => change));
      for (const [index, outcome] of outcomes.entries())
        if (outcome !== 'applied') skip(reversals[index]!.entry, SETBACKS[outcome]);
    }
    for (const owner of unique(entries.map((entry) => entry.userId))) await exemptRestored(store, owner);
    const stuck = new Set(idsOf(skipped));
    if (retry)
      await decideAfresh(
        store,
        journal.filter(({ id }) => !stuck.has(id)),
      );
    record.problems = Array.from(
      Map.groupBy(skipped, ({ kind }) => kind),
      ([kind, { length }]) => `Skipped ${counted(length, 'change')} of the kind "${kind}". Undo again to see why.`,
    );
    if (destroyedCount > 0) record.problems.push(describeDestroyedChanges(destroyedCount));
    return {
      undid_run: runId,
      undone: entries.length - skipped.length,
      already_undone: journal.length - entries.length,
      skipped,
      no_longer_in_journal: destroyedCount,
    };
  });
}

const ROW_IS_ABSENT = 'one of its memories is no longer in the source; undo again when it is back';

export const describeDestroyedChanges = (count: number): string =>
  `${counted(count, 'change')} of that run cannot be undone: the memories have since been destroyed.`;

const memoriesOf = ({ steps }: JournalEntry) => steps.map(({ memoryId }) => memoryId);

async function findUndoable(context: Context, idPrefix: string) {
  const { store, userId } = context;
  const [runs, changes] = [
    await listRuns(store, { idPrefix, userId, limit: 5 }),
    await readJournal(store, { idPrefix, userId }),
  ];
  const [{ id }] = theOnly([...runs, ...changes], 'run or change', idPrefix, 'cems runs');
  if (changes[0]) return { runId: changes[0].runId, journal: changes, destroyedCount: 0 };
  if (runs.some(({ status }) => status === 'running'))
    throw new CemsError('That run is still at work. Undo it when it has ended.', EXIT.locked);
  if (runs[0]!.job === 'purge') throw new Refusal('A purge cannot be undone: its memories are destroyed.');
  const journal = await readJournal(store, { runId: id, userId });
  // Deleting a user deletes their changes from the journal. One user's part of a run has no count to compare with.
  const recordedCount = sum(
    runs.map((run) => run.changes - (run.job === 'forget' ? (run.results.memories_destroyed ?? 0) : 0)),
  );
  const destroyedCount = userId ? 0 : Math.max(0, recordedCount - journal.length);
  if (journal.length === 0 && destroyedCount > 0)
    throw new Refusal('That run can no longer be undone: the memories that it changed have since been destroyed.');
  return { runId: id, journal, destroyedCount };
}

/** By memory, all of its changes. */
async function journalsOf({ store }: Context, entries: JournalEntry[]): Promise<Map<string, JournalEntry[]>> {
  const journals = new Map(entries.flatMap(memoriesOf).map((id) => [id, [] as JournalEntry[]]));
  for (const change of await readJournal(store, { memoryIds: [...journals.keys()] }))
    for (const id of memoriesOf(change)) journals.get(id)?.push(change);
  return journals;
}

/** Replaced texts by memory, with the vectors that they had, or with new ones if the model has changed since. */
async function earlierTexts({ store }: Context, vectors: VectorWriter, entries: JournalEntry[]) {
  const steps = entries
    .filter(({ sealed }) => !sealed)
    .flatMap((entry) => entry.steps.filter(({ earlierText }) => earlierText !== null));
  if (steps.length === 0) return new Map<string, EmbeddedText>();
  const space = (await readVectorSpace(store)).id;
  const kept = await readEarlierChunks(store, idsOf(entries));
  const texts = steps.map(({ memoryId, earlierText, earlierShortText, earlierSpace }) => {
    const chunks = earlierSpace === space ? kept.filter((chunk) => chunk.memoryId === memoryId) : [];
    return { memoryId, content: earlierText ?? '', shortContent: earlierShortText, chunks, space };
  });
  const withoutVectors = texts.filter(({ chunks }) => chunks.length === 0);
  const embedded = await vectors.embedNow(withoutVectors.map(getStoredContent));
  return new Map(
    texts.map(({ memoryId, ...text }): [string, EmbeddedText] => {
      const { content, shortContent } = text;
      return [memoryId, text.chunks.length > 0 ? text : { ...embedded.shift()!, content, shortContent }];
    }),
  );
}
