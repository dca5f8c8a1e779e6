import { idsOf, slices } from '../../collections.ts';
import { catchUpOnErasures } from '../../engine/catch-up.ts';
import { stepsFor } from '../../engine/drafts.ts';
import { manualRun, SETBACKS } from '../../engine/manual-run.ts';
import type { Change } from '../../rules/change.ts';
import type { Memory } from '../../rules/memory.ts';
import { SUMMARY_CATEGORY } from '../../rules/protection.ts';
import { describeResiduals } from '../../rules/residuals.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Context } from '../../store/db/store.ts';
import { readLineage } from '../../store/ledger/erasures.ts';
import { listResidualIds, recordResiduals } from '../../store/ledger/residuals.ts';
import { readMemories } from '../../store/memories/memories.ts';
import { eraseMemories } from '../../store/memories/retired.ts';
import { destroyTombstoned } from '../../store/mirror/tombstone-expiry.ts';
import { flagEntityPages } from '../flag-entity-pages.ts';
import { destroyCopies } from './destroy-copies.ts';
import { findUnreachedMatches } from './find-unreached-matches.ts';
import {
  containsText,
  type ForgetPlan,
  findUnmatchedSources,
  isLive,
  redactEarlierLines,
  selectOutermost,
} from './plan-forget.ts';

const CHANGES_PER_TRANSACTION = 200;

const isSummary = ({ category }: Memory) => category === SUMMARY_CATEGORY;

/**
 * Retires the memories as if their owner had deleted them, so that what cems derived from them is reverted. Each step
 * decides from the stored texts, so a rerun after a fault at any point has the same result.
 */
export async function forget(context: Context, plan: ForgetPlan) {
  const { store, userId } = context;
  const compiledPageIds = await flagEntityPages(store, plan.wholeMatches);
  await recordResiduals(
    store,
    plan.pages.filter(({ id }) => !compiledPageIds.includes(id)).map(({ id }) => ({ id })),
  );
  const hasWork = plan.memories.length + plan.lineMatches.length + plan.tombstoned.length > 0;
  const done = hasWork ? await applyPlan(context, plan) : { run_id: null, forgotten: [], notes: [], problems: [] };
  const problems = [
    ...done.problems,
    ...(plan.hard ? await destroyCopies(context, plan) : []),
    ...(await findUnreachedMatches(context, plan)),
    ...describeResiduals(await listResidualIds(store, userId)),
  ];
  const redacted = idsOf(plan.lineMatches.filter(isLive));
  return { ...done, redacted, notes: [...plan.notes, ...done.notes], problems };
}

function applyPlan(context: Context, plan: ForgetPlan) {
  const { store } = context;
  const { memories, tombstoned, matching, hard } = plan;
  const matched = [...plan.wholeMatches, ...plan.lineMatches];
  return manualRun(context, 'forget', async (apply, record, { storeOf, embed }) => {
    const [forgotten, notes] = [new Set<string>(), [] as string[]];

    /** Returns the ids of the memories whose changes were applied. */
    async function applyAll(changes: Change[]): Promise<string[]> {
      const appliedIds: string[] = [];
      for (const page of slices(changes, CHANGES_PER_TRANSACTION))
        for (const [index, outcome] of (await apply(page)).entries()) {
          const { id } = page[index]!.steps[0]!.memory;
          if (outcome === 'applied') appliedIds.push(id);
          else record.problems.push(`Memory ${shortId(id)} could not be changed: ${SETBACKS[outcome]}.`);
        }
      return appliedIds;
    }

    async function retire(selected: Memory[]): Promise<void> {
      if (selected.length === 0) return;
      const retiredIds = await applyAll(selected.map(createForgetChange));
      for (const id of retiredIds) forgotten.add(id);
      if (hard) await eraseMemories(store, retiredIds);
      notes.push(...(await catchUpOnErasures(context)));
    }

    async function forgetMatches(candidates: Memory[], text: string): Promise<void> {
      const stillMatching = [...(await readMemories(store, idsOf(candidates))).values()].filter((memory) =>
        containsText(memory, text),
      );
      const redactions: Change[] = [];
      const wholeMatches: Memory[] = [];
      for (const memory of stillMatching) {
        const content = redactEarlierLines(memory, text);
        if (content === undefined) {
          wholeMatches.push(memory);
          continue;
        }
        const steps = await stepsFor(storeOf(memory.userId), embed, [
          { action: 'edit', memory, content, edit: { from: [memory] } },
        ]);
        redactions.push({ kind: 'redact', reason: 'an "Earlier" line was forgotten by a person', steps });
      }
      await applyAll(redactions);
      const outermost = await selectOutermost(store, wholeMatches, hard);
      const unmatchedSources = await findUnmatchedSources(store, outermost, text);
      for (const page of slices(unmatchedSources, CHANGES_PER_TRANSACTION)) await apply(page.map(createRestoreChange));
      await retire(outermost);
    }

    if (tombstoned.length > 0) {
      await destroyTombstoned(store, idsOf(tombstoned));
      for (const { id } of tombstoned) forgotten.add(id);
      notes.push(...(await catchUpOnErasures(context)));
    }
    if (matching === undefined) await retire(memories);
    else {
      // A merged text or a summary that matches by one source loses those words with it, and may then stay.
      const sourceIds = new Set((await readLineage(store, idsOf(matched))).map(({ source }) => source.id));
      await retire(plan.wholeMatches.filter((memory) => !isLive(memory) && sourceIds.has(memory.id)));
      await forgetMatches(
        matched.filter((memory) => !isSummary(memory)),
        matching,
      );
      await forgetMatches(matched.filter(isSummary), matching);
    }
    if (hard) record.destroyed = forgotten.size;
    return { forgotten: [...forgotten], notes, problems: record.problems };
  });
}

const createForgetChange = (memory: Memory): Change => ({
  kind: 'forget',
  reason: 'forgotten by a person',
  steps: [{ action: 'retire', memory }],
});

const createRestoreChange = (memory: Memory): Change => ({
  kind: 'restore',
  reason: 'the memory that it had gone into was forgotten',
  steps: [{ action: 'restore', memory }],
});
