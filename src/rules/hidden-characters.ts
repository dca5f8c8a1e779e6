// Detects characters that a model reads and a person does not see: tag characters, bidi controls and zero-width characters.

/** A run of consecutive invisible characters. `index` is its offset in the text, in UTF-16 code units. */
export interface HiddenRun {
  index: number;
  characters: string;
}

const INVISIBLE_RUN = /\p{Default_Ignorable_Code_Point}+/gu;
const BYTE_ORDER_MARK = '\uFEFF';

const matchScripts = (...scripts: string[]) => `[${scripts.map((script) => `\\p{scx=${script}}`).join('')}]`;

const RIGHT_TO_LEFT = matchScripts('Arabic', 'Hebrew', 'Syriac', 'Thaana', 'Nko', 'Adlam');
const UNSPACED = matchScripts('Thai', 'Lao', 'Khmer', 'Myanmar', 'Tibetan', 'Han', 'Hiragana', 'Katakana');
/** A letter or mark of a script whose shaping a joiner controls, such as Arabic or Devanagari. */
const SHAPED = String.raw`[[\p{L}\p{M}]--${matchScripts('Latin', 'Greek', 'Cyrillic', 'Han', 'Inherited', 'Common')}]`;
const TAG_LETTER = String.raw`[\u{E0061}-\u{E007A}]`;
const TAG_DIGIT = String.raw`[\u{E0030}-\u{E0039}]`;
const BIDI_FORMAT = String.raw`[\u061C\u200E\u200F\u202A-\u202C\u2066-\u2069]`;

/** Each pattern matches a whole run, in a context where typography needs it. */
const LEGITIMATE_RUN = new RegExp(
  [
    // Emoji: a presentation selector, a ZWJ sequence, and the flag of an ISO 3166-2 subdivision.
    String.raw`(?<=[\p{Emoji}\p{S}])[\uFE0E\uFE0F]{1,2}`,
    String.raw`(?<=\p{Extended_Pictographic}|\p{Emoji_Modifier})\uFE0F?\u200D(?=\p{Extended_Pictographic})`,
    String.raw`(?<=\u{1F3F4})${TAG_LETTER}{2}[${TAG_LETTER}${TAG_DIGIT}]{1,3}\u{E007F}`,
    // A glyph variant.
    String.raw`(?<=${UNSPACED}|\p{S})[\uFE00-\uFE0D\u{E0100}-\u{E01EF}]`,
    String.raw`(?<=\p{scx=Mongolian})[\u180B-\u180F]{1,2}`,
    // Joiners, word boundaries and hyphenation points.
    String.raw`(?<=${SHAPED})[\u200C\u200D\u034F]{1,2}|[\u200C\u200D](?=${SHAPED})`,
    String.raw`(?<=${UNSPACED})[\u200B\u2060]|[\u200B\u2060](?=${UNSPACED})`,
    String.raw`(?<=\p{L})\u00AD(?=\p{L})`,
    // Direction marks, embeddings and isolates near right-to-left text. Overrides are never legitimate.
    `(?:(?<=${RIGHT_TO_LEFT}.{0,80})|(?=.{0,80}${RIGHT_TO_LEFT}))${BIDI_FORMAT}{1,3}`,
  ]
    .map((pattern) => String.raw`(?:${pattern})(?!\p{Default_Ignorable_Code_Point})`)
    .join('|'),
  'vy',
);

function isLegitimateRun(text: string, { index, characters }: HiddenRun): boolean {
  if (index === 0 && characters === BYTE_ORDER_MARK) return true;
  LEGITIMATE_RUN.lastIndex = index;
  return LEGITIMATE_RUN.test(text);
}

/** Returns the runs of invisible characters in `text`, except those that an emoji or a script needs. */
export function findHiddenRuns(text: string): HiddenRun[] {
  const runs = Array.from(text.matchAll(INVISIBLE_RUN), (match) => ({ index: match.index, characters: match[0] }));
  return runs.filter((run) => !isLegitimateRun(text, run));
}

export const hasHiddenCharacters = (text: string): boolean => findHiddenRuns(text).length > 0;

/** Replaces each run that `findHiddenRuns` returns with the result of `replace`. */
export const replaceHiddenRuns = (text: string, replace: (characters: string) => string): string =>
  text.replace(INVISIBLE_RUN, (characters, index: number) =>
    isLegitimateRun(text, { index, characters }) ? characters : replace(characters),
  );
