import type { Change } from './change.ts';
import { dayOf, sinceOf } from './dates.ts';
import { currentOf, earlierOf, withEarlier } from './earlier.ts';
import { type EmbeddedText, type Memory, projectKeyOf } from './memory.ts';
import { DAY, mergedCategory, SUMMARY_CATEGORY, spansProtectedCategories } from './protection.ts';

export interface Sides {
  older: Memory;
  newer: Memory;
}

/** The newest state of a fact, and the memories that it makes out of date. */
export interface Fold {
  newest: Memory;
  replaced: Memory[];
}

/** Which of two memories was said later, or why nobody can tell. A date in the future is a wrong one. */
export function byTime(a: Memory, b: Memory, now = Date.now()): Sides | 'undated' | 'same_day' | 'overlapping' {
  if ([a, b].some(({ isDated, saidAt }) => !isDated || saidAt > now + DAY)) return 'undated';
  if (dayOf(a.saidAt) === dayOf(b.saidAt)) return 'same_day';
  const [older, newer] = a.saidAt < b.saidAt ? [a, b] : [b, a];
  return dayOf(sinceOf(newer)) > dayOf(older.saidAt) ? { older, newer } : 'overlapping';
}

const MINUTE = 60_000;

/** For a person to decide by, the hour counts too. Two facts of one conversation are written within moments, in any order. */
export function newerOf(a: Memory, b: Memory): 'a' | 'b' | null {
  if (byTime(a, b) === 'undated') return null;
  return sinceOf(a) - b.saidAt >= MINUTE ? 'a' : sinceOf(b) - a.saidAt >= MINUTE ? 'b' : null;
}

/** Whether one could take the other's place for every reader. A CEMS server may record a conflict across projects. */
export const belongTogether = (sides: Memory[], protectedCategories: string[]): boolean =>
  sides.every((side) => projectKeyOf(side) === projectKeyOf(sides[0]!) && side.category !== SUMMARY_CATEGORY) &&
  !spansProtectedCategories(sides, protectedCategories);

/** Follows each replaced memory to the newest in its line, so that five changes in a row are one fold. */
export function foldsOf(replacements: Sides[]): Fold[] {
  const latestLast = replacements.toSorted((x, y) => x.newer.saidAt - y.newer.saidAt);
  const next = new Map(latestLast.map((sides) => [sides.older.id, sides]));
  const ends = new Map<string, Memory>();
  for (const { older, newer } of [...next.values()].sort((x, y) => y.older.saidAt - x.older.saidAt))
    ends.set(older.id, ends.get(newer.id) ?? newer);
  return [...Map.groupBy(next.values(), ({ older }) => ends.get(older.id)!.id).values()].map((line) => ({
    newest: ends.get(line[0]!.older.id)!,
    replaced: line.map(({ older }) => older).sort((x, y) => y.saidAt - x.saidAt),
  }));
}

/** Code appends the replaced words, so that a wrong verdict loses none. */
export const foldedText = ({ newest, replaced }: Fold): string =>
  withEarlier(currentOf(newest), [
    ...replaced.map((memory) => ({ day: dayOf(memory.saidAt), text: currentOf(memory).trim() })),
    ...[newest, ...replaced].flatMap(earlierOf),
  ]);

/** `text` is left out if the newest already has the latest earlier lines. */
export function foldChange(
  { newest, replaced }: Fold,
  text: EmbeddedText | undefined,
  protectedCategories: string[],
): Change {
  const edit = { text, category: mergedCategory(newest, replaced, protectedCategories) };
  const retired = replaced.map((memory) => ({ action: 'retire' as const, memory, into: newest.id }));
  return {
    kind: 'supersede',
    reason: `made out of date by what was said on ${dayOf(newest.saidAt)}`,
    steps: [{ action: 'edit', memory: newest, edit }, ...retired],
  };
}
