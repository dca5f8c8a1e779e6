import { isDeepStrictEqual } from 'node:util';
import { editOf, type SummaryItem } from './change.ts';
import type { Effect } from './effect.ts';
import { type Fate, hasAgedOut } from './fate.ts';
import { audienceOf, type MemoryRef } from './memory.ts';
import { isProtected } from './protection.ts';
import { restingOn, type Summary, shownLines } from './summary.ts';
import { findPrefixByHash } from './text-prefix.ts';

/** The memories that some summaries cite, as a change leaves them. */
export interface Cited {
  fates: Map<string, Fate>;
  /** Sides of open conflicts. */
  disputed: Set<string>;
  /** Erased by their owners. A line goes with one of these at any price. */
  erased: Set<string>;
  /** For a memory that the change merges, or unmerges, the text that now holds its fact. */
  heirs: Map<string, MemoryRef>;
  /** Of those that are cited with another text than they have. */
  texts: Map<string, string>;
}

export function heirsIn({ change, steps }: Effect): Cited['heirs'] {
  const after = new Map(steps.map(({ after: { id, hash } }) => [id, { id, hash }]));
  const heirs: Cited['heirs'] = new Map();
  for (const { step, after: own } of steps) {
    if (step.action === 'retire' && step.into)
      heirs.set(own.id, after.get(step.into)!).set(step.into, after.get(step.into)!);
    if (change.kind === 'undo' && editOf(step).text) heirs.set(own.id, after.get(own.id)!);
  }
  return heirs;
}

/** The lines of a summary whose sources are no longer what they were written from. */
export const fallenLines = (summary: Summary, cited: Cited): SummaryItem[] =>
  shownLines(summary).filter((line) => !lineAfter(line, summary, cited));

/** A pinned summary loses no line, and a retired one loses lines only in an erasure. */
export function linesToKeep(summary: Summary, cited: Cited): SummaryItem[] {
  const isLive = summary.memory.retiredAt === null;
  if (!isLive && cited.erased.size === 0) return summary.items;
  if (isLive && isProtected(summary.memory)) return shownLines(summary);
  return shownLines(summary)
    .filter(({ sources }) => isLive || !sources.some(({ id }) => cited.erased.has(id)))
    .flatMap((line) => lineAfter(line, summary, cited) ?? []);
}

export const needsMending = (summary: Summary, cited: Cited): boolean =>
  !isDeepStrictEqual(linesToKeep(summary, cited), summary.items);

function lineAfter(line: SummaryItem, { memory }: Summary, { fates, disputed, erased, heirs, texts }: Cited) {
  const stands = (fate: Fate) =>
    (fate.live || hasAgedOut(fate)) &&
    (fate.hash === null ? !erased.has(fate.id) : fate.audience === audienceOf(memory));
  function isAsCited({ id, hash }: MemoryRef): boolean {
    const fate = fates.get(id);
    if (!fate || !stands(fate)) return false;
    return fate.hash === null || (fate.hash === hash && (fate.project === line.project || !line.stated?.includes(id)));
  }
  /** It has only had words appended, or moved to another project. */
  function stillSays({ id, hash }: MemoryRef): boolean {
    const fate = fates.get(id);
    return Boolean(
      fate && stands(fate) && (fate.hash === hash || findPrefixByHash(texts.get(id) ?? '', new Set([hash]))),
    );
  }
  const changed = line.sources.filter((source) => !isAsCited(source));
  if (changed.length === 0 && !line.sources.some(({ id }) => disputed.has(id))) return line;

  // The last copy of a destroyed memory stays for as long as it is not known to be false.
  const isLastCopy = restingOn(line).some((id) => fates.get(id)?.hash === null);
  if (!isLastCopy || !changed.every((source) => heirs.has(source.id) || stillSays(source))) return undefined;
  return {
    ...line,
    sources: line.sources.map((source) => (changed.includes(source) && heirs.get(source.id)) || source),
    ...(line.stated && { stated: line.stated.filter((id) => !changed.some((source) => source.id === id)) }),
  };
}
