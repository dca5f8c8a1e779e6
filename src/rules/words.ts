import { FILLERS, MONTHS, NUMBER_WORDS, SIGNS } from './vocabulary.ts';
import { classify, unitOf, type Word } from './word.ts';

export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`;
const LETTER = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}_])`;
/** A word, number, flag, path, URL or identifier, with the signs that belong to it. */
export const TERM =
  String.raw`[a-z]{2,20}://[!#-&(-;=?-_a-~]*[\w/=#-]|(?:(?<!${LETTER}|\.)(?:--?|[~.]{0,2}/|[.@^~]|#(?!\d)|\$(?!\d)))?` +
  String.raw`${LETTER}+(?:(?:[-./:@'\\^]|::|(?<=\d),(?=\d))${LETTER}+)*(?:\+\+|#|\+(?!${LETTER}))?`;

const MONTH = `(?:${MONTHS.flatMap((name) => [name, name.slice(0, 3)])
  .map((name) => name[0]!.toUpperCase() + name.slice(1))
  .join('|')}|Sept)`;
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const YEAR = String.raw` ?,? \d{4}`;
const TOKEN = new RegExp(
  [
    `(?<unspaced>[${UNSPACED}]{1,200})`,
    String.raw`(?<date>\d{4}-\d\d-\d\d|(?:${DAY} (?:of )?${MONTH}|${MONTH}\.? ${DAY})(?:${YEAR})?|${MONTH}${YEAR})(?:T(?=\d)|(?![\p{L}\p{N}_]|[-.:/]\w))`,
    // What only looks like a sign, a number, a negation or a sentence's end.
    String.raw`(?:[-=]>|^ {0,8}(?:>(?! ?\d|=)|\d\d?[.)] )|\b(?:[Nn]ot only\b|whether or not\b|or not(?=[.,;?]|$)|No ?\.(?= ?\d)|(?:e\.g|i\.e)\b\.?|vs\.))`,
    String.raw`(?<term>(?:Mrs?|Ms|Dr|St)\.|${TERM})`,
    String.raw`(?<sign>[<>!=]=|[<>≤≥≠%±°\p{Sc}\p{Extended_Pictographic}✓✗]|(?<=\d ?)[+*×÷/](?= ?\d)|(?<!\S)\+(?=\d)|-(?=\p{Sc}\d))`,
    // After a colon, a capital opens a sentence only if one follows: "Owner: Ingrid" has a name.
    String.raw`(?<sentence>[.!?。\n]|:(?=\**(?: [^\s,.;]{1,40}){3}))|(?<stop>[:;()—]|\s[-–]\s)|(?<pause>[,、])|[+=&|^~/]|(?<= )\*(?= )`,
  ].join('|'),
  'gmu',
);
/** "10-minute" and "read-only"; "GPT-4" and "5-10"; "CI/CD". */
const COMPOUND =
  /^(?:(?:\p{L}+|\d[\d.,]*(?:st|nd|rd|th)?)(?:-\p{L}+)+(?:'s)?|(?:\p{Lu}\p{L}*|\d[\d.,:]*)-\d[\d.,:]*\p{Ll}*|\p{Lu}\p{L}*(?:\/\p{L}+)+|and\/or)$/u;
const HEADING = /^#{1,6} .*|^[-*\d. ]{0,8}\*\*[^*\n]{1,80}\*\*(?=:| [-–—]|$|(?<=:..))/gm;
const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });

/** Sorting a run of marks takes quadratic time, so runs longer than any script needs are broken up by a joiner. */
export const normalized = (text: string, form = 'NFKC'): string =>
  text.replace(/[\p{M}\uff9e\uff9f]{30}/gu, '$&\u034f').normalize(form);

/** One form for each character. A power keeps a sign, so that 10² is not 102. */
export const plain = (text: string): string =>
  normalized(text.replace(/[⁰¹²³⁴-⁹]+/g, '^$&'))
    .replace(/[‘’]/g, "'")
    .replace(/[“”„«»「」]/g, '"')
    .replace(/[−‐]|(?<!\S)–(?=\d)/g, '-');

/** The floor reads one text several times in a row. */
const recent = new Map<string, Word[]>();
const MOST_RECENT = 16;

/** The words of a text in any script, each with its part in the meaning. */
export function wordsOf(text: string): Word[] {
  if (recent.size >= MOST_RECENT) recent.clear();
  return [...recent.getOrInsertComputed(text, readWords)];
}

function readWords(text: string): Word[] {
  const words: Word[] = [];
  let opensSentence = true;
  for (const { 0: token, groups = {} } of prose(text).matchAll(TOKEN)) {
    const { unspaced, date, term, sign, sentence, stop, pause } = groups;
    if (date) words.push(dateOf(date));
    else if (sign) words.push({ text: sign, kind: 'specific', key: SIGNS.get(sign) ?? sign });
    else if (term || unspaced)
      for (const [index, part] of (term ? partsOf(term) : segments(token)).entries())
        words.push(classify(part, opensSentence && index === 0, words.at(-1)));
    else if (sentence || stop || pause) words.push({ text: token.trim(), kind: pause ? 'pause' : 'stop', key: '' });
    else words.push({ text: token.trim(), kind: 'filler', key: token });
    opensSentence = Boolean(sentence) || (opensSentence && !date && !term && !unspaced);
  }
  return words;
}

/** Without the capitals of headings and labels, the pauses for breath, and numbers of several words. */
const prose = (text: string) =>
  plain(text)
    .replace(HEADING, withoutTitleCase)
    .replace(/(?<=\p{L})\.{3}/gu, ' ')
    .replace(/\b([a-z]{3,5}ty)[- ](one|two|three|four|five|six|seven|eight|nine)\b/gi, (words, tens, ones) =>
      numberIn(tens) ? `${numberIn(tens)! + numberIn(ones)!}` : words,
    )
    .replace(/(?<![\w.,])(\w{1,9}) (hundred|thousand)\b/g, (words, times, scale) => {
      const amount = times === 'a' ? 1 : (numberIn(times) ?? Number(times));
      return amount ? `${amount * (scale === 'hundred' ? 100 : 1000)}` : words;
    });

function withoutTitleCase(heading: string): string {
  const isTitle = (heading.match(/(?<=[ *])\p{Ll}+/gu) ?? []).every((word) => FILLERS.has(word));
  return isTitle ? `${heading.replace(/(?<![\p{L}\d_./])\p{Lu}\p{Ll}+(?![\p{L}\d_/]|\.\w)/gu, lowered)}\n` : heading;
}

const lowered = (word: string) => (MONTHS.includes(word.toLowerCase()) ? word : word.toLowerCase());
const numberIn = (word: string) => NUMBER_WORDS.get(word.toLowerCase());
const segments = (run: string) => Array.from(segmenter.segment(run), ({ segment }) => segment);

function dateOf(text: string): Word {
  const [, isoMonth, isoDay] = /-(\d\d)-(\d\d)/.exec(text) ?? [];
  const name = new RegExp(MONTH).exec(text)?.[0].toLowerCase();
  const month = name ? MONTHS.find((full) => full.startsWith(name))! : (MONTHS[Number(isoMonth) - 1] ?? `${isoMonth}`);
  const day = Number(isoDay ?? /\b\d\d?(?!\d)/.exec(text)?.[0]) || '';
  const year = /\d{4}/.exec(text)?.[0] ?? '';
  const implies = [`${day} ${month} `, ` ${month} ${year}`, month, year];
  return { text, kind: 'specific', key: `${day} ${month} ${year}`, implies };
}

/** "25MB" is "25 MB", "don't" is "do not", and "Redis-backed" is "Redis backed". Identifiers stay whole. */
function partsOf(term: string): string[] {
  if (/^\p{L}+$/u.test(term) && !/^(cannot|dont)$/i.test(term)) return [term];
  const [, verb] = /^(\p{L}+(?=n't$)|can(?=not$)|do(?=nt$))/iu.exec(term) ?? [];
  if (verb) return [verb.toLowerCase().replace(/^ca$/, 'can').replace(/^wo$/, 'will'), 'not'];
  const [, amount, unit] = /^(-?\d[\d.,:]*)([a-z]+)$/i.exec(term) ?? [];
  if (amount && unit && unitOf(unit)) return [amount, unit];
  if (!COMPOUND.test(term)) return [term];
  // The "no" of "no-cache" negates nothing else.
  const [prefix = ''] = /^non?-/i.exec(term) ?? [];
  const parts = term.slice(prefix.length).split(/[-/]/).flatMap(partsOf);
  return prefix ? [prefix, ...parts] : parts;
}
