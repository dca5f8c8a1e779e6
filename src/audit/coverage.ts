import { sum } from '../collections.ts';
import type { ScannedFile } from '../sources/adapter.ts';
import { splitLines } from '../split-lines.ts';
import { classifyMarkdownLines } from './markdown-lines.ts';

export interface Coverage {
  unit: 'rows' | 'bytes';
  /** `compared` plus all of `skipped`. */
  total: number;
  compared: number;
  /** By reason, largest first. */
  skipped: Record<string, number>;
}

/** By the key of each row that was read: why it was not compared, or undefined if it was. */
export type SkipReasons = Map<string, string | undefined>;

type Amount = { size: number; skipReason?: string };

function summarize(unit: Coverage['unit'], amounts: Iterable<Amount>): Coverage {
  const skipped = new Map<string, number>();
  let compared = 0;
  for (const { size, skipReason } of amounts) {
    if (skipReason === undefined) compared += size;
    else skipped.set(skipReason, (skipped.get(skipReason) ?? 0) + size);
  }
  const total = compared + sum([...skipped.values()]);
  return { unit, total, compared, skipped: Object.fromEntries([...skipped].sort(([, a], [, b]) => b - a)) };
}

export const measureRowCoverage = (skipReasons: SkipReasons): Coverage =>
  summarize(
    'rows',
    skipReasons.values().map((skipReason) => ({ size: 1, skipReason })),
  );

export const measureFileCoverage = (files: ScannedFile[], skipReasons: SkipReasons): Coverage =>
  summarize(
    'bytes',
    files.values().flatMap((file) => measureFile(file, skipReasons)),
  );

function* measureFile({ byteCount, text, isJson, blocks }: ScannedFile, skipReasons: SkipReasons): Generator<Amount> {
  if (!blocks) return yield { size: byteCount, skipReason: 'unreadable files' };
  const lineKinds = isJson ? [] : classifyMarkdownLines(text!);
  let [lineIndex, blockByteCount] = [0, 0];
  for (const { raw, key } of blocks) {
    for (const line of splitLines(raw)) {
      const size = Buffer.byteLength(line);
      const itemSkipReason = key && skipReasons.get(key) && `items ${skipReasons.get(key)}`;
      yield { size, skipReason: key ? itemSkipReason : (lineKinds[lineIndex] ?? OTHER_JSON) };
      blockByteCount += size;
      if (/[\r\n]$/.test(line)) lineIndex++;
    }
  }
  // The separators between JSON array elements belong to no block.
  if (blockByteCount < byteCount) yield { size: byteCount - blockByteCount, skipReason: OTHER_JSON };
}

const OTHER_JSON = 'JSON other than observations';
