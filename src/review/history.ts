import { unique } from '../collections.ts';
import type { ChangeKind } from '../rules/change.ts';
import { dayOf } from '../rules/dates.ts';
import { currentOf, earlierOf } from '../rules/earlier.ts';
import { exported } from '../rules/exported.ts';
import type { JournalEntry } from '../rules/reversal.ts';
import type { Context, Store } from '../store/db/store.ts';
import { readJournal } from '../store/ledger/read-journal.ts';
import { readRefusals } from '../store/ledger/refusals.ts';
import { readMemories } from '../store/memories/memories.ts';
import { describeChanges } from './describe-changes.ts';
import { findMemories } from './find-one.ts';

/** In these, the other memories explain the change. In the rest they are bystanders, and may be hundreds. */
const SHOWN_WHOLE: ChangeKind[] = ['conflict', 'resolve', 'summarize'];

/** A memory, with the changes to it, to what went into it, and to what replaced it, and what the gates refused. Oldest first. */
export async function history(context: Context, idPrefix: string) {
  const memory = (await findMemories(context, [idPrefix]))[0]!;
  const [sources, successors] = [new Set([memory.id]), new Set([memory.id])];
  const lineage = () => new Set([...sources, ...successors]);
  let entries: JournalEntry[] = [];
  for (let known = 0; known < lineage().size;) {
    known = lineage().size;
    entries = await readJournal(context.store, { memoryIds: [...lineage()] });
    for (const { memoryId, into } of entries.flatMap(({ steps }) => steps)) {
      if (into && sources.has(into)) sources.add(memoryId);
      if (into && successors.has(memoryId)) successors.add(into);
    }
    // Every state of a fact belongs to the timeline of each.
    for (const { memoryId, into } of entries.flatMap(({ kind, steps }) => (kind === 'supersede' ? steps : []))) {
      if (into && successors.has(into)) sources.add(memoryId);
    }
  }
  const related = lineage();
  const trimmed = entries.map((entry) => ({
    ...entry,
    steps: entry.steps.filter(({ memoryId }) => related.has(memoryId) || SHOWN_WHOLE.includes(entry.kind)),
  }));
  const changes = await describeChanges(context.store, trimmed);
  return {
    memory: exported(memory, memory.user),
    timeline: await timelineOf(context.store, trimmed, [...successors]),
    changes,
    refused: await readRefusals(context.store, memory.id),
  };
}

/** The states of a fact, oldest first, with the one that holds today last. Empty if nothing was ever replaced. */
async function timelineOf(store: Store, entries: JournalEntry[], successors: string[]) {
  const steps = entries.filter(({ kind, undoneAt }) => kind === 'supersede' && !undoneAt).flatMap(({ steps }) => steps);
  const replaced = steps.filter(({ action }) => action === 'retire').map(({ memoryId }) => memoryId);
  const memories = [...(await readMemories(store, unique([...replaced, ...successors]))).values()]
    .filter(({ id, retiredAt }) => retiredAt === null || replaced.includes(id) || id === successors.at(-1))
    .sort((a, b) => a.saidAt - b.saidAt);
  const states = memories.map((memory) => ({
    id: memory.id as string | null,
    said_on: dayOf(memory.saidAt),
    text: currentOf(memory),
    replaced: replaced.includes(memory.id) && memory.retiredAt !== null,
  }));
  // A destroyed memory, or one from another store, is known only by its earlier line.
  for (const { day, text } of memories.flatMap(earlierOf))
    if (!states.some(({ said_on }) => said_on === day)) states.push({ id: null, said_on: day, text, replaced: true });
  return states.some(({ replaced }) => replaced) ? states.sort((a, b) => a.said_on.localeCompare(b.said_on)) : [];
}
