import type { MemoryRef } from './memory.ts';
import { categoryOfSummary, rowsOf, SUMMARY_HEADING, type Summary, shownLines, summaryText } from './summary.ts';
import { FILLERS } from './vocabulary.ts';

/** More rows than this, all retired for longer, vanish together only when somebody tidies the database. */
export const HOUSEKEEPING = { rows: 20, days: 30 };

/** What somebody else has done to a memory whose words cems has used. Only the first three erase any. */
export interface Erasure {
  id: string;
  userId: string;
  how: 'destroyed' | 'deleted' | 'edited' | 'extended' | 'housekeeping';
  /** The text that cems knew, and the one that it has now. */
  knownHash: string;
  hash: string | null;
}

export const erasesWords = ({ how }: Erasure): boolean => how !== 'extended' && how !== 'housekeeping';

/** A text that cems wrote, and one that it may hold words of. A survivor's sources include its own earlier text. */
export interface Derivation extends MemoryRef {
  source: MemoryRef;
}

export const textKey = ({ id, hash }: MemoryRef): string => id + hash;

/** Gives a function that finds the texts that were derived from an erased one, directly or by way of others. */
export function tracer(lineage: Derivation[]) {
  const bySource = Map.groupBy(lineage, ({ source }) => source.id);
  return ({ id, how, hash }: Erasure): MemoryRef[] => {
    const isErased = (text: Derivation) => text.id !== id && (how !== 'edited' || text.source.hash !== hash);
    const found = new Set(bySource.get(id)?.filter(isErased));
    for (const text of found) {
      for (const next of bySource.get(text.id) ?? []) if (next.source.hash === text.hash) found.add(next);
    }
    return [...found];
  };
}

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

/** Any two texts share "the" and "for". "HIV", "gay", "not" and "US" say something. */
const saysNothing = (word: string) => /^[A-Za-z][a-z]{0,2}$/.test(word) && FILLERS.has(word.toLowerCase());

export function wordsOf(text: string): string[] {
  return (text.match(/\S{1,200}/g) ?? [])
    .flatMap((part) => Array.from(segmenter.segment(part), ({ segment }) => segment))
    .filter((word) => /[\p{L}\p{N}\p{So}]/u.test(word) && !saysNothing(word))
    .map((word) => word.toLowerCase());
}

export function wordsLost(before: string, after: string): Set<string> {
  const kept = new Set(wordsOf(after));
  return new Set(wordsOf(before).filter((word) => !kept.has(word)));
}

/** Whether a source of a summary has words that somebody edited out of it. To overwrite it whole is to delete it. */
export function wasEditedOut(summary: Summary, source: { id: string; content: string }): boolean {
  const [{ memory, items }, shown] = [summary, shownLines(summary)];
  if (shown.length === 0 && !memory.content.includes(SUMMARY_HEADING)) return false;
  const lines = items.filter((item) => !shown.includes(item) && item.sources.some(({ id }) => id === source.id));
  const own = lines.flatMap(rowsOf);
  // That another line or a heading has the same word does not put it back in this one.
  const written = summaryText(categoryOfSummary(memory), items).split(/\r?\n/);
  const now = memory.content.split(/\r?\n/).filter((row) => own.includes(row) || !written.includes(row));
  const lost = wordsLost(own.join('\n'), now.join('\n'));
  return lost.size > 0 && wordsOf(source.content).some((word) => lost.has(word));
}
