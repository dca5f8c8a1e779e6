import { splitLines } from '../split-lines.ts';

export interface Passage {
  offset: number;
  text: string;
}

const TOP_LEVEL_BLOCK = /^(?:[-+*]|\d{1,9}[.)]|#{1,6})[ \t]/;
const isHeading = (line: string) => /^#{1,6}[ \t]/.test(line);
const isLeadIn = (line: string) => /(?::|\bis)[*_]{0,2}$/.test(line.trimEnd().slice(-6));

/**
 * Splits `text` into paragraphs and top-level list items, so that a word in one is not related to a value in the next.
 * A heading or a lead-in stays with what follows it, and a PEM block stays whole.
 */
export function splitIntoPassages(text: string): Passage[] {
  const passages: Passage[] = [];
  let [offset, previousLine, followsBlankLine, isInPemBlock] = [0, '', false, false];
  for (const line of splitLines(text)) {
    const isBlank = line.trim() === '';
    const startsBlock = !isBlank && (followsBlankLine || TOP_LEVEL_BLOCK.test(line));
    const isContinuation = isInPemBlock || (!isHeading(line) && (isHeading(previousLine) || isLeadIn(previousLine)));
    if (passages.length === 0 || (startsBlock && !isContinuation)) passages.push({ offset, text: line });
    else passages.at(-1)!.text += line;

    isInPemBlock = (isInPemBlock || line.includes('-----BEGIN ')) && !line.includes('-----END ');
    followsBlankLine = isBlank;
    if (!isBlank) previousLine = line;
    offset += line.length;
  }
  return passages;
}
