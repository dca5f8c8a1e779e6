import { isDeepStrictEqual } from 'node:util';
import { byId, idsOf, unique } from '../collections.ts';
import {
  byPair,
  type Change,
  type Draft,
  editOf,
  memoryIdsOf,
  plannedMemoriesOf,
  type SummaryItem,
} from '../rules/change.ts';
import { disputedIn } from '../rules/conflict-moves.ts';
import { effectOf } from '../rules/effect.ts';
import { wasEditedOut } from '../rules/erasure.ts';
import { type Cited, fallenLines, heirsIn, linesToKeep } from '../rules/fallen-lines.ts';
import { type Fate, followFates, hasAgedOut, restsOnLine } from '../rules/fate.ts';
import type { Memory } from '../rules/memory.ts';
import { citedBy, isUntouched, liveLines, restingOn, type Summary, shownLines, textWith } from '../rules/summary.ts';
import { type Embed, stepsFor } from './drafts.ts';
import type { UserStore } from './user-store.ts';

/** The memories that summaries cite, as they are now or as a change would leave them. */
export async function readCited(stored: UserStore, items: SummaryItem[], change?: Change, others: string[] = []) {
  const ids = unique([...citedBy(items), ...others, ...(change ? memoryIdsOf(change) : [])]);
  const [fates, conflicts] = [await stored.readFates(ids), byPair(await stored.readConflicts(ids))];
  const effect = change && effectOf(change, byId(plannedMemoriesOf(change)), conflicts);
  if (effect) followFates(fates, effect);
  const reworded = items
    .flatMap(({ sources }) => sources)
    .filter(({ id, hash }) => (fates.get(id)?.hash ?? hash) !== hash);
  const now = [
    ...(await stored.readMemories(idsOf(reworded))).values(),
    ...(effect?.steps ?? []).map(({ after }) => after),
  ];
  const cited: Cited = {
    fates,
    disputed: disputedIn(conflicts.values()),
    erased: new Set(change?.erased),
    heirs: effect ? heirsIn(effect) : new Map(),
    texts: new Map(now.map(({ id, content }) => [id, content])),
  };
  return { cited, effect };
}

/**
 * What must happen to summaries together with a change: each line goes whose sources no longer stand, and the memories
 * that were pruned on its strength come back. Gives nothing if the change cannot be made as planned.
 */
export async function amendmentFor(stored: UserStore, embed: Embed, change: Change, about: string[]) {
  const before = await stored.readSummaries(about);
  const orphans = change.erased ? await stored.readOrphans(change.erased) : [];
  const items = [...before, ...change.steps.map(editOf)].flatMap(({ items = [] }) => items);
  const { cited, effect } = await readCited(stored, items, change, orphans);
  if (!effect) return undefined;

  const own = new Map(effect.steps.filter(({ step }) => step.action !== 'keep').map((each) => [each.after.id, each]));
  const others = before.filter(({ memory }) => !own.has(memory.id));
  const amended = others.map((summary) => ({ ...summary, items: linesToKeep(summary, cited) }));
  const changed = before.flatMap(({ memory, items }): Summary | [] => {
    const result = own.get(memory.id);
    return result ? { memory: result.after, items: editOf(result.step).items ?? items } : [];
  });
  const carried = new Set([...amended, ...changed].flatMap(liveLines).flatMap(restingOn));
  if (change.undoes && !isSoundUndo(change, changed, cited, carried)) return undefined;

  const wereLive = before.filter(({ memory }) => memory.retiredAt === null || cited.erased.has(memory.id));
  const rested = unique([...wereLive.flatMap(({ items }) => items.flatMap(restingOn)), ...orphans]);
  const dropped = rested.filter((id) => !carried.has(id) && !own.has(id));
  const sources = [...(await stored.readMemories(dropped)).values()];
  if (sources.some(({ id, retiredAt }) => cited.fates.get(id)?.live !== (retiredAt === null))) return undefined;

  const comesBack = (memory: Memory) =>
    restsOnLine(cited.fates.get(memory.id)!) && !before.some((summary) => wasEditedOut(summary, memory));
  const isLost = (fate: Fate) => fate.hash === null && hasAgedOut(fate) && !cited.erased.has(fate.id);
  const drafts: Draft[] = [
    ...others.flatMap((summary, index) => draftFor(summary, amended[index]!.items, change)),
    ...sources.filter(comesBack).map((memory) => ({ action: 'restore' as const, memory })),
  ];
  const beside = effect.steps.flatMap(({ after }) => (after.retiredAt === null ? after : []));
  const unwanted = [...orphans, ...wereLive.flatMap((summary) => citedBy(removedByOwner(summary)))];
  const amendment: Change = {
    kind: change.erased ? 'erase' : 'amend',
    reason: 'a line goes with its source or its summary, and what was pruned for it comes back',
    steps: await stepsFor(stored, embed, drafts, beside),
    lost: dropped.filter((id) => isLost(cited.fates.get(id)!)),
    // Otherwise one of them could be pruned meanwhile, on the strength of a line that is going.
    requires: sources.filter(({ retiredAt }) => retiredAt === null),
    exempts: { ids: unwanted.filter((id) => !carried.has(id)), from: 'summary' },
  };
  return { amendment, summaries: others, cited };
}

/** An undo brings back no line whose sources have changed since, and prunes nothing unless its line is back. */
function isSoundUndo({ steps, undoes }: Change, changed: Summary[], cited: Cited, carried: Set<string>): boolean {
  const pruned = steps.filter(({ action }) => undoes?.kind === 'amend' && action === 'retire');
  return (
    pruned.every(({ memory }) => carried.has(memory.id)) &&
    changed.every((summary) => summary.memory.retiredAt !== null || fallenLines(summary, cited).length === 0)
  );
}

/** To write these again would undo what a person did. */
function removedByOwner(summary: Summary): SummaryItem[] {
  const live = liveLines(summary);
  return summary.items.filter((item) => item.text && !live.includes(item));
}

function draftFor(summary: Summary, items: SummaryItem[], { erased }: Change): Draft | [] {
  const { memory } = summary;
  if (isDeepStrictEqual(items, summary.items)) return [];
  const losesLines = items.length < shownLines(summary).length;
  const edit = { memory, edit: { items }, content: losesLines ? textWith(summary, items) : undefined };
  if (items.length > 0 || !isUntouched(summary) || memory.retiredAt !== null) return { action: 'edit', ...edit };
  // It keeps its text for an undo, unless that holds erased words.
  return { action: 'retire', ...(erased ? edit : { memory }) };
}
