import { unique } from '../collections.ts';
import { currentOf } from './earlier.ts';
import { missingFrom } from './floor.ts';
import type { Memory } from './memory.ts';
import { hasRelativeTime } from './relative-time.ts';
import { sameWording } from './same-wording.ts';

type Said = Pick<Memory, 'content' | 'saidAt' | 'source'>;

/** As YYYY-MM-DD, in UTC. */
export const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

const SAID_ON = / \(said [\d, -]{10,}\)$/;

/** "Tomorrow" means nothing without its day, unless cems has already seen to it that the text holds that. */
export function hangsOnItsDay(said: Said): boolean {
  const text = currentOf(said);
  const holdsItsDay = SAID_ON.test(text) || (said.source === 'reflection' && /\d{4}-\d\d-\d\d/.test(text));
  return !holdsItsDay && hasRelativeTime(text);
}

/** One date could not serve both texts. */
export const hangOnDifferentDays = (a: Said, b: Said): boolean =>
  dayOf(a.saidAt) !== dayOf(b.saidAt) && [a, b].some(hangsOnItsDay);

/** A text that condenses others, with the days that their relative times hang on. */
export function withDays(text: string, sources: Said[]): string {
  const days = unique(sources.filter(hangsOnItsDay).map(({ saidAt }) => dayOf(saidAt))).sort();
  const missing = days.filter((day) => !text.includes(day));
  return missing.length > 0 ? `${text} (said ${missing.join(', ')})` : text;
}

export const sinceOf = ({ saidSince, saidAt }: Memory): number => saidSince ?? saidAt;

/** A source that has all of a text's specifics, and this much of its length, said all of it. */
const WHOLE = 0.75;

/** The `saidSince` of a text that stands for these. Its latest date must not pass for that of every fact in it. */
export function jointSince(text: string, sources: Memory[]): number | null {
  const newestFirst = sources.toSorted((a, b) => sinceOf(b) - sinceOf(a));
  const saysAll = (own: string) =>
    sameWording(own, text) || (own.length >= text.length * WHOLE && missingFrom(own, text).length === 0);
  const oldest = newestFirst.pop()!;
  const since = sinceOf(newestFirst.find((source) => saysAll(currentOf(source))) ?? oldest);
  return sources.some(({ saidAt }) => saidAt > since) ? since : null;
}
