const linesOf = (text: string) => text.split(/\r\n|[\n\v\f\r\u0085\u2028\u2029]/).filter((line) => line.trim());

/** Spaces within a line stay, since a quoted command may need them. */
export const onOneLine = (text: string): string =>
  linesOf(text)
    .map((line) => line.trim())
    .join(' ');

const OPENS_SENTENCE = /^["'“‘(「¿¡]?(?!Step \d)[\p{Lu}\p{Lo}]/u;
const CLOSES_SENTENCE = /[\p{L}\p{M}\p{N}%)`"'”’][.!?。！？]["')”’」]?$/u;
/** Plain words, and enough of them to have reached a margin. */
const FILLS_LINE = /^[\p{L}\p{M}\p{N} ,.'’"“”()-]{40,200}[\p{L}\p{N},]$/u;

const isWrapped = (line = '', next = '') => FILLS_LINE.test(line) && /^\p{Ll}/u.test(next);

/** Whether one line might garble it. A line break matters, unless it is plainly between sentences or at a margin. */
export function hasLayout(text: string): boolean {
  const lines = linesOf(text.trim()).map((line) => line.trimEnd());
  const isProse = (line: string, at: number) =>
    !/[\t|]/.test(line) &&
    (OPENS_SENTENCE.test(line) || isWrapped(lines[at - 1], line)) &&
    (CLOSES_SENTENCE.test(line) || isWrapped(line, lines[at + 1]));
  return /```|~~~/.test(text) || (lines.length > 1 && !lines.every(isProse));
}
