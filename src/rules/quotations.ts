import { plain, TERM, UNSPACED } from './words.ts';

const QUOTED = /(?<!`)`([^`\n]+)`(?!`)|(?<!\d)"([^"\n]+)"|(?<![\p{L}\p{N}'])'([^\s'][^'\n]*)'(?![\p{L}\p{N}'])/gu;
const PIECE = new RegExp(String.raw`[${UNSPACED}]|${TERM}|[^\s"'\x60]`, 'gu');
/** Each search reads the whole text. Further or longer quotations are found only where they are quoted again. */
const [MOST_SEARCHES, LONGEST_SEARCH] = [200, 250];

/** What one text has in quotes, backticks or a code fence, and another has nowhere, quoted or bare. */
export function lostQuotations(from: string, other: string): string[] {
  const quotations = quotationsIn(from);
  if (quotations.size === 0) return [];
  const [requoted, whole] = [quotationsIn(other), spaced(plain(other))];
  const lowerCase = whole.toLowerCase();
  const isBare = (quoted: string, isCode: boolean) =>
    isCode ? whole.includes(spaced(quoted)) : lowerCase.includes(spaced(quoted).toLowerCase());
  return [...quotations]
    .filter(([quoted]) => !requoted.has(quoted))
    .filter(([quoted, isCode], at) => at >= MOST_SEARCHES || quoted.length > LONGEST_SEARCH || !isBare(quoted, isCode))
    .map(([quoted]) => quoted);
}

/** Each quotation, and whether it is code, where case and a final stop matter. */
function quotationsIn(text: string): Map<string, boolean> {
  const found = plain(text)
    .split('```')
    .flatMap((part, index): [string, boolean][] =>
      index % 2 === 1
        ? part
            .replace(/^\w*\n/, '')
            .split('\n')
            .map((line) => [line, true])
        : Array.from(part.matchAll(QUOTED), ([, code, double, single]) =>
            code
              ? [code.replace(/(?<=\w)\(\)$/, ''), true]
              : [(double ?? single)!.replace(/(?<=\p{L})[.,]$/u, ''), false],
          ),
    );
  return new Map(found.map(([quoted, isCode]) => [quoted.trim(), isCode] as const).filter(([quoted]) => quoted));
}

/** Spaces around each term and sign make a search match whole ones: "lodash" is not in "lodash-es". */
function spaced(text: string): string {
  const pieces = text.match(PIECE) ?? [];
  return ` ${pieces.map((piece) => piece.replace(/'s$/, '').replace(/^(\p{L}+)\/(?=\p{L}+$)/u, '$1-')).join(' ')} `;
}
