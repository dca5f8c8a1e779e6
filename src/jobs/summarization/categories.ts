import type { Work } from '../../engine/work.ts';
import { type Audience, audienceOf, type MemoryInfo } from '../../rules/memory.ts';
import {
  DAY,
  ENTITY_PAGE_CATEGORY,
  GATE_RULES,
  isAmong,
  isProtected,
  SUMMARY_CATEGORY,
} from '../../rules/protection.ts';
import {
  categoryOfSummary,
  citedBy,
  FEWEST_FOR_SUMMARY,
  isUnchecked,
  isUntouched,
  LINES_PER_SUMMARY,
  liveLines,
  SUMMARY_AGE_DAYS,
  type Summary,
  statingSummaries,
} from '../../rules/summary.ts';

export interface Category {
  name: string;
  audience: Audience;
  /** The summary that takes further lines, if one has room. */
  open?: Summary;
  /** Old enough for a summary, and stated by none. */
  due: MemoryInfo[];
}

export type SurveyCounter = 'too_young' | 'already_summarized' | 'categories_too_small';

/** The categories that have a summary or are due one. `unchecked` are the sources of lines that wait for their check. */
export async function surveyCategories(work: Work<SurveyCounter>) {
  const [{ settings, now }, live] = [work, work.memories.list()];
  const summaries = await work.memories.readSummaries();
  const summaryOf = statingSummaries(summaries);
  const exempt = [...settings.CEMS_PROTECTED_CATEGORIES, GATE_RULES, SUMMARY_CATEGORY, ENTITY_PAGE_CATEGORY];
  const old = live.filter(
    ({ category, createdAt }) => !isAmong(exempt, category) && now - createdAt >= SUMMARY_AGE_DAYS * DAY,
  );
  work.count('too_young', live.length - old.length);
  work.count('already_summarized', old.filter(summaryOf).length);

  const byCategory = Map.groupBy(summaries, ({ memory }) => `${audienceOf(memory)} ${categoryOfSummary(memory)}`);
  const groups = Map.groupBy(old, (memory) => `${audienceOf(memory)} ${memory.category}`);
  const categories = [...groups].flatMap(([key, memories]): Category | [] => {
    if (!byCategory.has(key) && memories.length < FEWEST_FOR_SUMMARY) {
      work.count('categories_too_small');
      return [];
    }
    const due = memories.filter((memory) => !summaryOf(memory));
    return { name: memories[0]!.category, audience: memories[0]!, open: byCategory.get(key)?.findLast(hasRoom), due };
  });
  const waiting = summaries.flatMap(liveLines).filter(isUnchecked);
  const unchecked = new Set(citedBy(waiting));
  return { categories, old, unchecked, isStated: (memory: MemoryInfo) => summaryOf(memory) !== undefined };
}

/** A summary that a person edited, pinned or deleted is theirs, and gains no line. */
const hasRoom = (summary: Summary) =>
  summary.items.length < LINES_PER_SUMMARY &&
  summary.memory.retiredAt === null &&
  !isProtected(summary.memory) &&
  isUntouched(summary);
