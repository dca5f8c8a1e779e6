import { idsOf } from '../../collections.ts';
import { counted, formatList } from '../../counted.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Context } from '../../store/db/store.ts';
import { findInLabels } from '../../store/ledger/matching-texts.ts';
import type { ForgetPlan } from './plan-forget.ts';

const MAX_LISTED = 10;

/** Returns a problem for each kind of place where the text remains after `forget --matching`. */
export async function findUnreachedMatches({ store, userId }: Context, plan: ForgetPlan): Promise<string[]> {
  const { matching, project, pinned, hard } = plan;
  if (matching === undefined) return [];
  const problems: string[] = [];
  if (hard && pinned.length > 0)
    problems.push(
      `The text remains in ${counted(pinned.length, 'pinned memory')}: ${formatList(idsOf(pinned).map(shortId), MAX_LISTED)}. "cems forget ID" says what lifts the protection.`,
    );
  // A search of files also finds the items that were to stay: the pinned ones, and those outside the project.
  const findsKeptItems = store.mirror?.isFiles && (project !== undefined || (pinned.length > 0 && !hard));
  const search = { matching, userId, project };
  if (!store.mirror) {
    const labelledIds = await findInLabels(store, search);
    if (labelledIds.length > 0)
      problems.push(
        `The text remains in the title, tags, category or project of ${counted(labelledIds.length, 'memory')}: ${formatList(labelledIds.map(shortId), MAX_LISTED)}. "cems forget ID" removes a whole memory.`,
      );
  }
  const locations = findsKeptItems ? [] : ((await store.mirror?.findOutsideMemories(search)) ?? []);
  if (locations.length > 0)
    problems.push(
      `The text remains in parts of the source that cems does not change: ${formatList(locations, MAX_LISTED)}. Delete it there yourself, or through the application.`,
    );
  return problems;
}
