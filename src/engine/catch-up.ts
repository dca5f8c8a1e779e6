import { CemsError, EXIT } from '../errors.ts';
import type { Context } from '../store/db/store.ts';
import { followErasures } from './follow-erasures.ts';
import { manualRun } from './manual-run.ts';
import { noticeErasures } from './notice-erasures.ts';
import { housekeepingNote, lostFactsNote } from './tally.ts';

/** Follows erasures now, as the next job would. Gives what a person should be told. */
export async function catchUpOnErasures(context: Context): Promise<string[]> {
  const { userIds, tidied } = await noticeErasures(context.store, context.userId);
  const notes = tidied > 0 ? [housekeepingNote(tidied)] : [];
  if (userIds.size === 0) return notes;

  const { purged_facts_lost } = await manualRun(
    context,
    'erasure',
    async (_apply, _record, { storeOf, embed, onApplied }) => {
      for (const userId of userIds) {
        const result = await followErasures(storeOf(userId), embed, onApplied);
        if (result.raced > 0)
          throw new CemsError(
            'A memory changed meanwhile, so what was derived from erased words may still stand. Run the command again.',
            EXIT.workLeft,
          );
      }
      return {};
    },
  );
  if (purged_facts_lost) notes.push(lostFactsNote(purged_facts_lost));
  return notes;
}
