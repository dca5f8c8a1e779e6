import { normalized } from './words.ts';

// Inside a fence or backticks, and in quotes around a shell variable, every character counts.
const LITERAL = /(```[\s\S]*?(?:```|$)|`[^`]*`|'[^'\n$]*\$[^'\n]*')/;
const outsideQuotes = (...patterns: RegExp[]) =>
  new RegExp([LITERAL, /"[^"\n]*"|“[^“”\n]*”/, ...patterns].map(({ source }) => source).join('|'), 'gu');

/** Stars that touch a slash, a dot or a word's outside are a glob or a power, and `__init__` is a name. */
const BOLD = outsideQuotes(
  /(?<![^\s(])\*\*(?![\s/.,])(?<starred>(?:`[^`\n]{1,99}`|[^*`\n]){1,300})(?<![\s/])\*\*(?=[\s,;:!?)—]|\.(?!\S)|$)/u,
  /(?<![^\s(])__(?<underlined>\p{L}+(?: \p{L}+){1,30})__(?![\p{L}\p{N}_(])/u,
);
/** No term of a sum opens like this, so a short dash before it is no minus. */
const CLAUSE = String.raw`(?:it|they|we|you)(?:'\p{L}+)? |(?:this|that|there) (?:is|are) |(?:never|always|do not|don't|avoid|prefer|define|ensure) |use (?:an? |["\x60])`;
/** A dash between clauses. Between numbers, names or single terms it may be a range or a minus. */
const DASH = outsideQuotes(
  /(?<long>(?<=[^\s\d]) ?— ?(?=[\p{Ll}"`]|\p{Lu}{2})|(?<=\d) ?— ?(?=\p{Ll})|(?<= \p{Ll}{2,30}) ?— ?(?=\p{Lu}))/u,
  // To some commands, a lone hyphen is an argument.
  new RegExp(
    String.raw`(?<short>(?<=\p{L}{2}|[)"\x60])(?<![=<>+*] [^\n,.;]{1,40}|\b(?:cd|su|cat|git \w{1,12})) [-–] (?=${CLAUSE}))`,
    'u',
  ),
);
/** Around these, or after these, a shell or a template reads backticks and quotes differently. */
const QUOTABLE = /^`[^`"$\\\n]+`$/;
const SUBSTITUTES = /(?:= ?|\becho )$/;

/**
 * Two texts have the same wording exactly when this gives the same string for both. They may differ in spaces between
 * words (not indentation), a final full stop or exclamation mark, the capital that opens a sentence, "the", the style of
 * quotation marks, quotes against backticks, bold, a semicolon against a dash, and Unicode composition.
 */
export function wordingOf(text: string): string {
  const lines = normalized(text, 'NFC')
    .split(/\r?\n/)
    .map((line) => line.trimEnd());
  const body = lines.join('\n').replace(/^\n+/, '').trimEnd();
  const parts = (body.includes('\n') ? body : body.trimStart())
    .replace(BOLD, (match, _literal, starred, underlined) => starred ?? underlined ?? match)
    .split(LITERAL);
  return parts
    .map((part, index) => (index % 2 === 1 ? quoted(part, parts[index - 1]!) : plainProse(part, index === 0)))
    .join('')
    .replace(DASH, (match, _literal, long, short) => (long || short ? '; ' : match))
    .replace(/(?<=[\p{L}\p{M}\p{N})\]"`%+#])[.。！]$|!$(?<=(?:^|\s)[\p{L}\p{M}\p{N}-]*\p{L}[)"]?!|[\d`"]!)/u, '');
}

function quoted(literal: string, before: string): string {
  const withinQuotes = before.split(/["“”]/).length % 2 === 0;
  return QUOTABLE.test(literal) && !SUBSTITUTES.test(before) && !withinQuotes ? `"${literal.slice(1, -1)}"` : literal;
}

function plainProse(text: string, opensText: boolean): string {
  // A mark stands in for the neighbouring literal, so that this part's start is not taken for a line's.
  const marked = opensText ? text : `\`${text}`;
  const plain = marked
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟«»]/g, '"')
    .replace(/(?<![\p{L}\p{N}])'([^'\n]*)'(?![\p{L}\p{N}])/gu, '"$1"')
    .replace(/"[^"\n]*"|(?<=\S)[^\S\n]+/g, (match) => (match.startsWith('"') ? match : ' '))
    .replace(/"[^"\n]*"|(?<=^|[\s(—])[Tt]he (?=\S|$)/g, (match) => (match.startsWith('"') ? match : ''))
    .replace(/(?<=^|[.!?] |[.!?]\n)\p{Lu}/gu, (capital) => capital.toLowerCase());
  return opensText ? plain : plain.slice(1);
}

export const sameWording = (a: string, b: string): boolean => a === b || wordingOf(a) === wordingOf(b);
