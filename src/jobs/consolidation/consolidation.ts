import { counted, number } from '../../counted.ts';
import { defineJob } from '../../engine/job.ts';
import { spansPartitions } from '../../engine/partition-report.ts';
import { DAY } from '../../rules/protection.ts';
import { DUE_NOTES, offerForReview, PAIR_NOTES, recordPairs } from '../steps/pairs/record-pairs.ts';
import { listComparable, settleAround, stillLive } from '../steps/pairs/rounds.ts';
import { findDue } from './due.ts';
import { mergeCopies } from './merge-copies.ts';

/**
 * Takes the memories that are new or changed, merges their copies, and settles each similar pair: duplicates become
 * one memory, and contradictions a conflict. What no model settles waits for a person.
 */
export default defineJob({
  counters: ['memories_checked', 'duplicates_merged', 'conflicts_found', 'llm_classifications', 'pairs_waiting'],
  paidAnswers: { judge_pairs: 'llm_classifications' },
  notes: {
    ...DUE_NOTES,
    never_checked: (count) => `${number(count)} older than 7 days and never checked; --full-sweep covers them`,
    still_being_written: (count) => `${counted(count, 'session summary')} left alone while still being written`,
    users_without_memories: (count) => `${counted(count, 'user')} with no memories to compare`,
    users_without_pairs: (count) => `${counted(count, 'user')} with no pair similar enough to need a verdict`,
    ...PAIR_NOTES,
    pairs_waiting: (count) => `${counted(count, 'similar pair')} waiting for a chat model, or for "cems review"`,
  },

  async plan(work) {
    const due = await findDue(work);
    const outcome = await settleAround(work, due.memories, {
      first: (memories) => mergeCopies(work, memories, listComparable(work)),
      findPairs: (memories) =>
        work.search.pairs(memories, listComparable(work), work.settings.CEMS_DEDUP_LLM_THRESHOLD),
    });
    const { pairs, unsettled } = await recordPairs(work, due, outcome);
    const review = await offerForReview(work, pairs, unsettled);
    // A day back, for the sessions that were still being written.
    await work.marks.saveSince(work.now - DAY);

    work.count('pairs_waiting', review.waiting);
    work.count('parked', review.parked);

    const [comparable, { partitions }] = [listComparable(work), work.search];
    const hasBlockedDuplicates = await partitions.reportBlockedDuplicates(stillLive(work, due.memories), comparable);
    const hasNoPair = due.memories.length > 0 && pairs.every(({ outcome }) => outcome === 'copy');
    if (!hasNoPair || hasBlockedDuplicates) return;
    if (spansPartitions(comparable)) await partitions.reportNoSimilarPair(comparable);
    else work.count('users_without_pairs');
  },
});
