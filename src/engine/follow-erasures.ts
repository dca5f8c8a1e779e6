import { idsOf, slices, unique } from '../collections.ts';
import type { Change } from '../rules/change.ts';
import { type Erasure, erasesWords, textKey, tracer, wasEditedOut, wordsLost } from '../rules/erasure.ts';
import { fallenLines } from '../rules/fallen-lines.ts';
import { restsOnLine } from '../rules/fate.ts';
import type { MemoryRef } from '../rules/memory.ts';
import { overwrittenIn } from '../rules/overwritten.ts';
import { isProtected } from '../rules/protection.ts';
import { citedBy, isUntouched, restingOn, type Summary } from '../rules/summary.ts';
import { EMPTIED, planTakeBack } from '../rules/take-back.ts';
import { changeWriter } from './change-writer.ts';
import { type Embed, stepsFor } from './drafts.ts';
import type { UserStore } from './user-store.ts';

const MOST_PER_CHANGE = 100;

/**
 * Takes back what cems derived from the memories that somebody has deleted or edited. Gives the memories that may still
 * hold erased words, and how many erasures lost a race and wait for the next run.
 */
export async function followErasures(stored: UserStore, embed: Embed, onApplied?: (change: Change) => void) {
  const found = await stored.readErasures();
  const result = { left: [] as string[], raced: 0 };
  const edited = idsOf(found.filter(({ how }) => how !== 'destroyed' && how !== 'housekeeping'));
  if (stored.isMirror && !(await restoreOverwritten(stored, embed, edited, onApplied)))
    return { ...result, raced: found.length };
  const extended = found.filter(({ how }) => how === 'extended');
  await stored.recordErasures({ followed: extended, texts: [], remains: [] });
  for (const erasures of slices(found.filter(erasesWords), MOST_PER_CHANGE)) {
    const left = await takeBack(stored, embed, erasures, onApplied);
    if (left) result.left.push(...left);
    else result.raced += erasures.length;
  }
  return result;
}

/** A stale write erases nothing: what went into the text that it overwrote comes back. False if that lost a race. */
async function restoreOverwritten(
  stored: UserStore,
  embed: Embed,
  ids: string[],
  onApplied?: (change: Change) => void,
) {
  const journal = await stored.readJournal(ids);
  const overwritten = [...(await stored.readMemories(ids)).values()].flatMap((memory) =>
    overwrittenIn(memory, journal),
  );
  const sources = [...(await stored.readMemories(unique(overwritten))).values()].filter(
    ({ retiredAt }) => retiredAt !== null,
  );
  const reason = 'the application wrote an earlier state over the memory that this had gone into';
  const changes = sources.map(
    (memory): Change => ({ kind: 'recover', reason, steps: [{ action: 'restore', memory }] }),
  );
  return !(await changeWriter(stored, embed, onApplied).apply(changes)).includes('raced');
}

async function takeBack(stored: UserStore, embed: Embed, erasures: Erasure[], onApplied?: (change: Change) => void) {
  const erased = idsOf(erasures);
  const lineage = await stored.readLineage(erased);
  const derivedFrom = tracer(lineage);
  const texts = await findTaintedTexts(stored, erasures, derivedFrom);
  const [derived, tainted] = [unique(idsOf(texts)), new Set(texts.map(textKey))];
  const ids = unique([
    ...derived,
    ...lineage.map(({ source }) => source.id),
    ...(await stored.readMergedInto(derived)),
  ]);
  const [memories, fates] = [await stored.readMemories(ids), await stored.readFates(ids)];
  const journal = await stored.readJournal(derived);
  const { drafts, pinned, left, destroyed } = planTakeBack({
    erasedIds: new Set(erased),
    tainted,
    lineage,
    memories,
    fates,
    journal,
  });

  const remains = await findRemains(stored, erasures);
  const steps = await stepsFor(stored, embed, drafts);
  const change = {
    kind: 'erase',
    reason: 'derived from a memory that was deleted or edited',
    steps,
    erased: [...erased, ...remains],
    lost: destroyed.filter((id) => !erased.includes(id)),
  };
  const writer = changeWriter(stored, embed, onApplied);
  const { outcome, summaries = [], cited } = await writer.applyAmended(change, [...change.erased, ...derived]);
  if (outcome !== 'applied' || !cited) return undefined;

  // An erasure that a pin holds up is followed again at each run.
  const live = summaries.filter(({ memory }) => memory.retiredAt === null);
  const staying = (summary: Summary) => (isProtected(summary.memory) ? fallenLines(summary, cited) : []);
  const held = new Set([...pinned, ...citedBy(live.flatMap(staying))]);
  const followed = erasures.filter((erasure) => ![erasure, ...derivedFrom(erasure)].some(({ id }) => held.has(id)));
  const emptied = drafts.filter(({ content }) => content === EMPTIED).map(({ memory }) => memory.id);
  const theirs = live.filter(
    (each) => staying(each).length > 0 || !(isUntouched(each) || erased.includes(each.memory.id)),
  );
  const residualIds = [...pinned, ...left, ...theirs.map(({ memory }) => memory.id)];
  const residuals = residualIds.flatMap((id) =>
    erasures.map((erasure) => ({ id, erased: { id: erasure.id, hash: erasure.knownHash } })),
  );
  await stored.recordErasures({ followed, texts, remains: [...remains, ...emptied], residuals });
  return residualIds;
}

/**
 * Returns the derived texts to revert. If the application has soft-deleted both a memory and one derived from it, as a CEMS
 * server does by age, the derived one is omitted, so that both stay restorable.
 */
async function findTaintedTexts(
  stored: UserStore,
  erasures: Erasure[],
  findDerived: (erasure: Erasure) => MemoryRef[],
) {
  const fates = await stored.readFates(unique(idsOf([...erasures, ...erasures.flatMap(findDerived)])));
  function isSoftDeletedByApplication({ id }: { id: string }): boolean {
    const { hash, live, retired } = fates.get(id)!;
    return hash !== null && !live && retired === null;
  }
  return erasures.flatMap((erasure) =>
    findDerived(erasure).filter((text) => !(isSoftDeletedByApplication(erasure) && isSoftDeletedByApplication(text))),
  );
}

/** The memories that cems retired in favour of an erased text, and that have words which it no longer has. */
async function findRemains(stored: UserStore, erasures: Erasure[]): Promise<string[]> {
  const idsThatWere = (what: Erasure['how']) => idsOf(erasures.filter(({ how }) => how === what));
  const read = async (ids: string[]) => [...(await stored.readMemories(ids)).values()];
  const [remains, edited] = [await stored.readMergedInto(idsThatWere('destroyed')), idsThatWere('edited')];
  for (const { id, content } of await read(edited)) {
    const sources = await read(await stored.readMergedInto([id]));
    remains.push(...idsOf(sources.filter((source) => wordsLost(source.content, content).size > 0)));
  }
  for (const summary of await stored.readSummaries(edited)) {
    if (!edited.includes(summary.memory.id)) continue;
    const fates = await stored.readFates(summary.items.flatMap(restingOn));
    const pruned = await read(idsOf([...fates.values()].filter(restsOnLine)));
    for (const source of pruned.filter((each) => wasEditedOut(summary, each))) {
      const merged = await read(await stored.readMergedInto([source.id]));
      remains.push(source.id, ...idsOf(merged.filter(({ content }) => wasEditedOut(summary, { ...source, content }))));
    }
  }
  return remains;
}
