import { type Change, editOf, isAgeing, memoryIdsOf } from '../rules/change.ts';
import type { Outcome } from '../rules/effect.ts';
import { needsMending } from '../rules/fallen-lines.ts';
import { amendmentFor, readCited } from './amendment.ts';
import type { Embed } from './drafts.ts';
import type { UserStore } from './user-store.ts';

export type ChangeWriter = ReturnType<typeof changeWriter>;

const NO_CHANGE: Change = { kind: 'amend', reason: '', steps: [] };

/** Applies one user's changes, a job's or a person's, each in one transaction with what it means for summaries. */
export function changeWriter(
  stored: UserStore,
  embed: Embed,
  onApplied?: (change: Change) => void,
  hasSummaries = true,
) {
  let summarized = hasSummaries ? undefined : new Set<string>();

  /** Ageing, its undoing and further lines leave every line as true as it was. */
  async function concernsSummary(change: Change): Promise<boolean> {
    if (isAgeing(change.undoes?.kind ?? change.kind) || change.kind === 'summarize' || change.kind === 'add')
      return false;
    summarized ??= new Set(await stored.readSummarized());
    return memoryIdsOf(change).some((id) => summarized?.has(id));
  }

  async function write(changes: Change[], whole = false): Promise<Outcome[]> {
    const outcomes = changes.length > 0 ? await stored.apply(changes, whole) : [];
    for (const change of changes.filter((_, index) => outcomes[index] === 'applied')) {
      if (change.steps.some((step) => editOf(step).items)) summarized = undefined;
      if (change.steps.length > 0 || change.lost?.length) onApplied?.(change);
    }
    return outcomes;
  }

  /** The amendment is journaled first and on its own, so that a summary's later history never bars an undo. */
  async function applyAmended(change: Change, about = memoryIdsOf(change)) {
    const found = await amendmentFor(stored, embed, change, about);
    const [outcome = 'raced'] = found ? await write([found.amendment, change], true) : [];
    return { ...found, outcome };
  }

  return {
    applyAmended,

    /** Changes that are given together must share no memory. */
    async apply(changes: Change[]): Promise<Outcome[]> {
      const amended = new Set<Change>();
      for (const change of changes) if (await concernsSummary(change)) amended.add(change);
      const plain = await write(changes.filter((change) => !amended.has(change)));
      const outcomes: Outcome[] = [];
      for (const change of changes)
        outcomes.push(amended.has(change) ? (await applyAmended(change)).outcome : plain.shift()!);
      return outcomes;
    },

    /** Amends every summary for what has happened to its sources outside cems, such as a move to another scope. */
    async amendAll(): Promise<Outcome[]> {
      const summaries = await stored.readSummaries();
      const { cited } = await readCited(
        stored,
        summaries.flatMap(({ items }) => items),
      );
      const outcomes: Outcome[] = [];
      for (const { memory } of summaries.filter((summary) => needsMending(summary, cited)))
        outcomes.push((await applyAmended(NO_CHANGE, [memory.id])).outcome);
      return outcomes;
    },
  };
}
