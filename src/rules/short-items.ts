// A short list item in a file is often a step, which repeats on purpose. It merges only with an adjacent item.
import { currentOf } from './earlier.ts';
import { hashOf, type Memory } from './memory.ts';
import { wordingOf } from './same-wording.ts';

const SHORT_ITEM_WORD_LIMIT = 5;
const MAX_SHORT_ITEM_LENGTH = 400;
const TAG_PREFIX = 'merges-only-with:';

const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' });
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** Whether `text` has fewer than five words. A path, flag or number counts as one word, and a checkbox as none. */
export function isShortText(text: string): boolean {
  if (text.length > MAX_SHORT_ITEM_LENGTH) return false;
  const terms = text.replace(/^\[[ xX]\] /, '').split(/\s+/);
  const words = terms.flatMap((term) =>
    UNSPACED_SCRIPT.test(term) ? Array.from(segmenter.segment(term), ({ segment }) => segment) : term,
  );
  return words.filter((word) => /[\p{L}\p{N}]/u.test(word)).length < SHORT_ITEM_WORD_LIMIT;
}

const getWordingDigest = (content: string) => hashOf(wordingOf(currentOf({ content }))).slice(0, 12);

/** Returns the tag of an item that may merge only with its copies and with items whose text is in `adjacentTexts`. */
export const createAdjacencyTag = (adjacentTexts: string[]): string =>
  TAG_PREFIX + (adjacentTexts.map(getWordingDigest).join('+') || 'copies');

export const isAdjacencyTag = (tag: string): boolean => tag.startsWith(TAG_PREFIX);

/** Whether an adjacency tag of either memory forbids merging two differently worded memories. */
export function requiresAdjacency(a: Memory, b: Memory): boolean {
  const rejects = ({ tags }: Memory, other: Memory) =>
    tags.some(isAdjacencyTag) &&
    !tags.some((tag) => isAdjacencyTag(tag) && tag.includes(getWordingDigest(other.content)));
  return rejects(a, b) || rejects(b, a);
}
