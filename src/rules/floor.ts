import { sum, unique } from '../collections.ts';
import { droppedNegations, gainedNegations, reversedNegations } from './negations.ts';
import { lostQuotations } from './quotations.ts';
import { ARTICLES, PHRASE_OPENERS } from './vocabulary.ts';
import { isNumber, type Word } from './word.ts';
import { plain, UNSPACED, wordsOf } from './words.ts';

/** The specifics and negations of a source that a text does not keep, and its statements that the text negates. */
export function missingFrom(text: string, source: string): string[] {
  // Signs alone have nothing to be recognised by but themselves.
  if (!/[\p{L}\p{N}]/u.test(source)) return squeezed(text).includes(squeezed(source)) ? [] : [source];
  const [said, kept] = [wordsOf(source), wordsOf(text)];
  return unique([
    ...lostSpecifics(said, kept),
    ...replacedNumbers(said, kept),
    ...lostQuotations(source, text),
    ...droppedNegations(said, kept),
    ...gainedNegations(said, kept),
  ]);
}

/** The specifics and negations of a text that no source has. It may name the days, as YYYY-MM-DD, when they were said. */
export function inventedIn(text: string, sources: readonly string[], days: readonly string[] = []): string[] {
  const all = [...sources, ...days];
  const [written, known] = [wordsOf(text), all.flatMap((source) => wordsOf(`${source}\n`))];
  return unique([
    ...lostSpecifics(written, known),
    ...lostQuotations(text, all.join('\n')),
    ...droppedNegations(written, known),
  ]);
}

/** The negations of a source that a text does not merely leave out, but says the opposite of. */
export const reversedIn = (text: string, source: string): string[] => reversedNegations(wordsOf(source), wordsOf(text));

const squeezed = (text: string) => plain(text).replace(/\s+/g, ' ').trim();

function lostSpecifics(from: Word[], other: Word[]): string[] {
  const known = new Set(other.flatMap(({ key, implies = [] }) => [key, ...implies]));
  // "try/catch" may be written as two words.
  const isKnown = (key: string) =>
    known.has(key) || (/^\p{L}+\/\p{L}+$/u.test(key) && key.split('/').every((part) => known.has(part)));
  return from.filter(({ kind, key }) => kind === 'specific' && !isKnown(key)).map(({ text }) => text);
}

/** "One" and "first" often count nothing, and may go, unless another number comes. */
function replacedNumbers(from: Word[], other: Word[]): string[] {
  const [was, is] = [new Set(from.map(({ key }) => key)), new Set(other.map(({ key }) => key))];
  if (!other.some((word) => isNumber(word) && !was.has(word.key))) return [];
  return from.filter((word) => word.kind === 'ordinary' && isNumber(word) && !is.has(word.key)).map(({ text }) => text);
}

const COUNTED = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');

/** In words, or in characters where a script has no spaces. Punctuation, articles and "and" save nothing. */
export function isShorterThan(text: string, sources: readonly string[]): boolean {
  const lengthOf = (some: string) =>
    (plain(some).toLowerCase().match(COUNTED) ?? []).filter((word) => word !== 'and' && !ARTICLES.has(word)).length;
  return lengthOf(text) < sum(sources.map(lengthOf));
}

export function addsCodeFence(text: string, sources: readonly string[]): boolean {
  const fencesIn = (some: string) => some.match(/`{3,}|~{3,}/g)?.length ?? 0;
  return fencesIn(text) > sum(sources.map(fencesIn));
}

/** Whether a text has all of another's words but its articles, in order, save for a phrase that opens one of the two. */
export function hasEveryWord(text: string, other: string): boolean {
  const [words, others] = [wordsOf(text), wordsOf(other)];
  // No model sees this merge, and "avoid enums" has every word of "enums".
  if (words.filter(denies).length > others.filter(denies).length) return false;
  const [has, needs] = [spellingsOf(words), spellingsOf(others)];
  return follows(has, needs) || follows(fronted(has, needs[0]), needs) || follows(has, fronted(needs, has[0]));
}

const denies = ({ kind }: Word) => kind === 'negation' || kind === 'refusal';

const spellingsOf = (words: Word[]) =>
  words
    .filter(({ text, key }) => (key || text === '?' || text === '-') && !ARTICLES.has(key))
    .map(({ text, kind, key }) => (kind === 'specific' && /^\d/.test(key) ? key : text.toLowerCase()));

/** With its last phrase that starts with this word moved to the front. */
function fronted(words: string[], opener = ''): string[] {
  const start = PHRASE_OPENERS.has(opener) && words[0] !== opener ? words.lastIndexOf(opener) : -1;
  return start < 0 ? words : [...words.slice(start), ...words.slice(0, start)];
}

function follows(has: string[], needs: string[]): boolean {
  let found = 0;
  for (const word of has) if (word === needs[found]) found++;
  return found === needs.length;
}
