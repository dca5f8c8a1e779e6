import { unique } from '../collections.ts';
import type { MemoryInfo } from './memory.ts';

export const PINNED = 'pinned';
/** The tag of an item that has children, is numbered or introduces others. */
export const FIXED_IN_FILE = `${PINNED}; by its place`;
export const GATE_RULES = 'gate-rules';
export const SUMMARY_CATEGORY = 'category-summary';
export const ENTITY_PAGE_CATEGORY = 'entity-page';
export const DAY = 86_400_000;

// Protection errs toward keeping, so it is recognised however it was typed.
export const isPin = (tag: string): boolean =>
  /(^|[;,|])[\s#]{0,9}pinned(\s?[:=]\s?(true|yes|1))?\s*($|[;,|])/i.test(tag.trim());

const spelling = (category: string) => category.toLowerCase().replace(/[\s_-]+/g, '');

export const isAmong = (categories: string[], category: string): boolean =>
  categories.some((each) => spelling(each) === spelling(category));

/** Never rewritten or retired. */
export const isProtected = ({ tags, category }: Pick<MemoryInfo, 'tags' | 'category'>): boolean =>
  tags.some(isPin) || /^[\s_-]*gate[\s_-]*rules[\s_-]*$/i.test(category);

/** A wiki article that a CEMS server compiles from other memories. It may be their only live copy, so no job changes it. */
export const isEntityPage = ({ category }: Pick<MemoryInfo, 'category'>): boolean => category === ENTITY_PAGE_CATEGORY;

export const whyProtected = ({ tags }: Pick<MemoryInfo, 'tags'>): string =>
  tags.includes(FIXED_IN_FILE)
    ? 'is numbered, has children or introduces other items. Edit the file yourself.'
    : 'is pinned or a gate rule. Unpin it first.';

export const isSessionTag = (tag: string): boolean => tag.startsWith('session:');

/** A CEMS server's observer updates a session's memory in place until the session ends. */
export const isBeingWritten = (memory: MemoryInfo, now: number): boolean =>
  memory.category === 'session-summary' && memory.tags.some(isSessionTag) && now - memory.activeAt < DAY;

/** Applications load each protected category for a purpose of its own, so no memory may leave one for another. */
export function spansProtectedCategories(memories: MemoryInfo[], protectedCategories: string[]): boolean {
  const categories = unique(memories.map(({ category }) => spelling(category)));
  return categories.filter((category) => isAmong([GATE_RULES, ...protectedCategories], category)).length > 1;
}

/** Duplicates end up in a protected category if any of them had one. */
export function mergedCategory(survivor: MemoryInfo, others: MemoryInfo[], protectedCategories: string[]): string {
  const kept = [survivor, ...others].find(({ category }) => isAmong([GATE_RULES, ...protectedCategories], category));
  return (kept ?? survivor).category;
}
