// The one place that decides which texts the audit's rules and its secret scan see.

import { visit } from 'jsonc-parser';
import { joinTexts } from '../rules/distillation.ts';
import type { ScannedFile } from '../sources/adapter.ts';
import type { LeftAlone, Seen } from './survey.ts';

export interface ScannedText {
  text: string;
  /** The line of the file that holds the whole text. Undefined if `text` is the file itself. */
  line?: number;
}

/** Returns every text of a row of a table or a CEMS store. */
export function getRowTexts(row: Seen | LeftAlone): string[] {
  if ('why' in row) return [row.text];
  const { project, category } = row.memory;
  return [joinTexts(row.memory), project ?? '', category];
}

/** Returns the text of a file, or each decoded string of a JSON file, where escapes could hide a match. */
export function getFileTexts({ text, isJson }: ScannedFile): ScannedText[] {
  if (text === undefined) return [];
  if (!isJson) return [{ text }];
  return text
    .split('\n')
    .flatMap((json, index) => extractStrings(json).map((each) => ({ text: each, line: index + 1 })));
}

/** A member's value follows its name, which may mark it as a secret. */
function extractStrings(json: string): string[] {
  const strings: string[] = [];
  visit(json, {
    onLiteralValue(value, _offset, _length, _line, _column, getPath) {
      const name = getPath().at(-1);
      strings.push(typeof name === 'string' ? `${name}: ${value}` : String(value));
    },
  });
  return strings;
}
