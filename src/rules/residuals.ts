import { formatList } from '../counted.ts';
import { shortId } from './short-id.ts';

const MAX_LISTED_IDS = 20;

/** Returns the problem to report for live memories that may still hold erased words: one message, or none. */
export function describeResiduals(memoryIds: string[]): string[] {
  const ids = [...new Set(memoryIds)].sort();
  if (ids.length === 0) return [];
  const listed = formatList(ids.map(shortId), MAX_LISTED_IDS);
  return [
    `An erasure is incomplete. These memories may still hold erased words, but are pinned, were edited after cems wrote them, or are entity pages: ${listed}. Read each with "cems history ID", then unpin, edit or forget it. "cems edit" with its unchanged text confirms that it is clean.`,
  ];
}
