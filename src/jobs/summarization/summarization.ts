import { atMost } from '../../collections.ts';
import { counted, number } from '../../counted.ts';
import { defineJob } from '../../engine/job.ts';
import { AGEING_NOTES, retireIdle } from '../steps/retire-idle.ts';
import { checkEarlierLines } from './check-lines.ts';
import { findDue } from './due.ts';
import { updateSummaries } from './update-summaries.ts';

const leftOut = (why: string) => (count: number) => `${number(count)} left out of summaries: ${why}`;

/**
 * Drops the lines whose sources no longer stand, and gives each category's older memories their lines. Then it prunes
 * the stale memories: those that are due a summary only if a line states them.
 */
export default defineJob({
  counters: ['old_memories_checked', 'categories_updated', 'memories_pruned'],
  notes: {
    ...AGEING_NOTES,
    too_young: (count) => `${number(count)} not due a summary: younger than 30 days, or in a protected category`,
    categories_too_small: (count) => `${counted(count, 'category')} with fewer than 3 old memories`,
    already_summarized: (count) => `${number(count)} already summarized`,
    left_out_in_conflict: leftOut('each is a side of an open conflict'),
    left_out_for_layout: leftOut('one line would garble their code or steps'),
    lines_checked: (count) => `${counted(count, 'line')} of an earlier release's summaries checked`,
    lines_dropped: (count) =>
      `${number(count)} of those lines dropped: unsound, holding a secret, or stating no source`,
    lines_uncheckable: (count) =>
      `${counted(count, 'line')} of an earlier release's summaries kept unchecked, since a source was purged`,
    not_stale: (count) => `${number(count)} not stale: protected, or updated or shown recently`,
  },

  async plan(work) {
    await work.memories.amendSummaries();
    await checkEarlierLines(work);
    const { categories, needsLine, stale, page } = await findDue(work);
    await atMost(work.settings.CEMS_LLM_CONCURRENCY, categories, (category) => updateSummaries(work, category));
    work.count('memories_pruned', await retireIdle(work, 'prune', stale, page, needsLine));
  },
});
