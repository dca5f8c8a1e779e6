import { idsOf } from '../../collections.ts';
import type { Work } from '../../engine/work.ts';
import { disputedIn } from '../../rules/conflict-moves.ts';
import type { MemoryInfo } from '../../rules/memory.ts';
import { parkedStamp } from '../steps/condense.ts';
import { findIdle } from '../steps/retire-idle.ts';
import { type SurveyCounter, surveyCategories } from './categories.ts';

type Counter = SurveyCounter | 'old_memories_checked' | 'not_stale' | 'left_out_in_conflict';

/** The memories that lack a summary, and those that are stale. `categories` and `page` hold this run's share. */
export async function findDue(work: Work<Counter>) {
  const { categories, old, unchecked, isStated } = await surveyCategories(work);
  const unstated = categories.flatMap(({ due }) => due);
  const disputed = disputedIn(await work.memories.readConflicts(idsOf(unstated)));
  const marks = await work.marks.read();
  const wanted = unstated.filter((memory) => !work.memories.isExemptFromSummary(memory) && !unchecked.has(memory.id));
  const free = wanted.filter(({ id }) => !disputed.has(id));
  const toAsk = new Set(free.filter((memory) => marks.get(memory.id)?.stamp !== parkedStamp(work, memory)));
  work.count('left_out_in_conflict', wanted.length - free.length);
  work.count('parked', free.length - toAsk.size);

  const stale = findIdle(work, 'prune');
  const isDue = (memory: MemoryInfo) => toAsk.has(memory) || stale.has(memory);
  const page = new Set(work.page(isDue));
  work.count('old_memories_checked', old.filter((memory) => page.has(memory) || !isDue(memory)).length);
  work.count('not_stale', work.memories.list().length - stale.size);

  const lacking = new Set([...idsOf(unstated), ...unchecked]);
  return {
    categories: categories.map((each) => ({
      ...each,
      due: each.due.filter((memory) => toAsk.has(memory) && page.has(memory)),
    })),
    needsLine: (memory: MemoryInfo) =>
      lacking.has(memory.id) || isStated(memory) || work.memories.isExemptFromSummary(memory),
    stale: [...stale],
    page,
  };
}

/** These are not asked about again until their text or a model changes. */
export const park = (work: Work, memories: MemoryInfo[]) =>
  work.marks.save(memories.map((memory) => ({ id: memory.id, stamp: parkedStamp(work, memory), open: true })));
