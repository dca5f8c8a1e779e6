import { idsOf } from '../../collections.ts';
import { counted } from '../../counted.ts';
import { defineJob } from '../../engine/job.ts';
import { isPaged } from '../../engine/request.ts';
import { DUE_NOTES, offerForReview, PAIR_NOTES, recordPairs } from '../steps/pairs/record-pairs.ts';
import { settleAround } from '../steps/pairs/rounds.ts';
import { findDue } from './due.ts';
import { foldConflicts, OPEN_CONFLICT_NOTES } from './fold-conflicts.ts';
import { widerLook } from './wider-look.ts';

/**
 * Looks further than consolidation around each memory that it has not yet seen, and settles those pairs in the same way.
 * Then it settles what time has settled: where the newer side of a conflict replaces the older, the older becomes an
 * "Earlier" line of the newer.
 */
export default defineJob({
  counters: ['memories_checked', 'duplicates_merged', 'conflicts_found', 'facts_superseded'],
  notes: {
    ...DUE_NOTES,
    ...PAIR_NOTES,
    pairs_too_far: (count) =>
      `${counted(count, 'pair')} not judged: beyond three for each new memory, the least similar`,
    ...OPEN_CONFLICT_NOTES,
  },

  async plan(work) {
    const paged = isPaged(work.flags);
    // Known conflicts come first, so that a backlog of pairs cannot use up their budget night after night.
    if (!paged) await foldConflicts(work);
    const due = await findDue(work);
    const look = await settleAround(work, due.memories, { findPairs: (memories) => widerLook(work, memories) });
    const { survivors, settled, open } = await foldConflicts(work, paged ? new Set(idsOf(due.memories)) : undefined);
    for (const why of open) {
      if (typeof why === 'string') work.count(why);
      else work.leaveUndone(why);
    }

    // An earlier line is no reason to look again.
    const memories = [...due.memories, ...survivors.filter(due.isSeen)];
    const { pairs, unsettled } = await recordPairs(
      work,
      { ...due, memories },
      { ...look, settled: [...look.settled, ...settled] },
    );
    // Most pairs this far apart are unrelated, so a person gets only the duplicates that a gate refused to merge.
    const refused = unsettled.filter(({ outcome }) => 'detail' in outcome);
    await offerForReview(work, pairs, refused);
    work.count('parked', unsettled.filter(({ outcome }) => 'parked' in outcome).length);
  },
});
