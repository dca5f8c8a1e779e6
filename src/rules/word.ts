import {
  CLAUSE_OPENERS,
  FILLERS,
  LOOSE_NUMBERS,
  MEASURES,
  MONTHS,
  NEGATING_PART,
  NEGATIONS,
  NUMBER_WORDS,
  REFUSALS,
  SIGNS,
  STRESSED,
  UNITS,
} from './vocabulary.ts';

export interface Word {
  text: string;
  /** A comma is a pause. A stop ends a clause. */
  kind: 'specific' | 'negation' | 'refusal' | 'ordinary' | 'filler' | 'pause' | 'stop';
  /** The same for every spelling of it. */
  key: string;
  /** The keys of whatever else it states, as a date states its year. */
  implies?: string[];
}

/** What one word is, and how it is compared. */
export function classify(text: string, opensSentence: boolean, previous?: Word): Word {
  const word = (kind: Word['kind'], key: string, ...implies: string[]) => ({ text, kind, key, implies });
  const bare = text
    .replace(/'(s|re|ve|ll|d|m)$|\.$/i, '')
    .replace(/^(?:\p{Lu}\.)+\p{Lu}$|^[ap]\.m$/u, (initials) => initials.replaceAll('.', ''));
  const lower = bare.toLowerCase();

  const unit = previous && isAmount(previous) && unitOf(bare);
  if (unit) return word('specific', unit);
  if (NEGATIONS.has(lower) || NEGATING_PART.test(text)) return word('negation', 'not');
  if (REFUSALS.has(lower)) return word('refusal', lower);
  if (CLAUSE_OPENERS.has(lower)) return word('stop', lower);
  if (NUMBER_WORDS.has(lower))
    return word(LOOSE_NUMBERS.has(lower) ? 'ordinary' : 'specific', `${NUMBER_WORDS.get(lower)}`, lower);
  if (/^[-v]?\d[\d.,:]*(st|nd|rd|th)?$/.test(lower))
    return word('specific', lower.replace(/^v|^0(?=\d:)|,(?=\d{3}(?!\d))|:00$|[a-z]{2}$/g, ''));
  // Case tells identifiers apart, save for the capital of "Node.js".
  if (/[^\p{L}\p{M}']/u.test(bare)) return word('specific', bare.replace(/^\p{Lu}(?=\p{Ll})/u, lower[0]!));
  if (/^\p{Ll}+\p{Lu}/u.test(bare)) return word('specific', bare, lower);

  const capitals = /.\p{Lu}|^[B-HJ-Z]$/u.test(bare) || (!opensSentence && bare !== lower && bare !== 'I');
  const isMonth = bare !== lower && MONTHS.includes(lower) && (capitals || lower !== 'may');
  const named = isMonth || (capitals && !STRESSED.has(lower));
  // "US" is not "us", but "The" in a title is "the".
  if (FILLERS.has(lower) && !isMonth)
    return named && /^\p{Lu}{1,2}$/u.test(bare) ? word('specific', bare) : word('filler', lower);
  const key = singular(bare).toLowerCase();
  const measure = MEASURES.has(key) || /^[〇二三四五六七八九十百千万]+$|^(周|星期)/u.test(text);
  return word(named || measure ? 'specific' : 'ordinary', key, lower, SIGNS.get(lower) ?? UNITS.get(key) ?? key);
}

export const isNumber = ({ key }: Word): boolean => /^-?\d[\d.,:]*$/.test(key);

const isAmount = (word: Word) => isNumber(word) && !/(st|nd|rd|th|ce)$/i.test(word.text);

export function unitOf(word: string): string | undefined {
  const lower = word.toLowerCase();
  // A capital before a small "b" makes it bits.
  return /^[KMGT]b$/.test(word) ? word : (UNITS.get(lower) ?? UNITS.get(lower.replace(/(?<=..)s$/, '')));
}

/** "IPs" is "IP", but "HTTPS" and "https" are not "HTTP". */
const singular = (word: string) =>
  /^[b-df-hj-np-tv-xz]+$/.test(word) ? word : word.replace(/(?<=..)ies$/, 'y').replace(/(?<=.[^s])s$/, '');
