import { byId, idsOf } from '../collections.ts';
import { afterStep, type Change, isAgeing, memoryIdsOf } from '../rules/change.ts';
import { inTransactions, type Outcome } from '../rules/effect.ts';
import { type Memory, type MemoryInfo, projectKeyOf } from '../rules/memory.ts';
import { isBeingWritten, isEntityPage, isProtected, SUMMARY_CATEGORY } from '../rules/protection.ts';
import type { Exemptions } from '../store/ledger/exemptions.ts';
import type { User } from '../store/memories/users.ts';
import { batched } from './batched.ts';
import { changeWriter } from './change-writer.ts';
import type { Embed } from './drafts.ts';
import type { Run } from './run.ts';
import type { UserStore } from './user-store.ts';

export type UserMemories = Omit<ReturnType<typeof userMemories>, 'apply' | 'retired'>;

/** One user's memories, as they stand after the run's changes so far. */
export function userMemories(
  run: Run,
  user: User,
  stored: UserStore,
  listed: MemoryInfo[],
  exempt: Exemptions,
  embed: Embed,
) {
  const [live, retired] = [byId(listed), new Set<string>()];
  const isOffLimits = (memory: MemoryInfo) =>
    isProtected(memory) || isEntityPage(memory) || exempt.rewrite.has(memory.id) || isBeingWritten(memory, run.now);

  /** A memory that is off limits may still take in a copy, and a restored one may age out afresh. */
  function isForbidden({ kind, steps }: Change): boolean {
    const takesIn = new Set(steps.map((step) => step.action === 'retire' && step.into));
    const altered = steps.filter((step) =>
      step.action === 'edit'
        ? step.edit.text || !(takesIn.has(step.memory.id) || step.edit.items)
        : step.action === 'retire',
    );
    return altered.map(({ memory }) => memory).some(isAgeing(kind) || kind === 'summarize' ? isProtected : isOffLimits);
  }

  function follow(change: Change): void {
    run.tally.list(change, user.name, run.request.hard);
    for (const step of change.steps.filter(({ action }) => action !== 'keep')) {
      const after = afterStep(step, change);
      if (after.retiredAt === null) live.set(after.id, after);
      else if (live.delete(after.id)) retired.add(after.id);
    }
  }

  const hasSummaries = listed.some(({ category }) => category === SUMMARY_CATEGORY);
  const writer = changeWriter(stored, embed, follow, hasSummaries);
  const write = batched(async (changes: Change[]) => {
    const outcomes: Outcome[] = [];
    for (const group of inTransactions(changes, memoryIdsOf)) {
      run.signal.throwIfAborted();
      outcomes.push(...(await writer.apply(group)));
    }
    return outcomes;
  });

  return {
    /** The live ones, oldest first, without their texts. */
    list: () => [...live.values()],
    /** Nothing once it is retired. */
    get: (id: string) => live.get(id),
    /** With their texts, as a change needs them. Any that somebody has changed since it was listed is left out. */
    async read(wanted: MemoryInfo[]): Promise<Memory[]> {
      const found = await stored.readMemories(idsOf(wanted));
      const state = (memory: MemoryInfo) =>
        [memory.hash, projectKeyOf(memory), memory.category, isProtected(memory)].join();
      return wanted.flatMap((info) => {
        const memory = found.get(info.id);
        return memory?.retiredAt === null && state(memory) === state(info) ? memory : [];
      });
    },
    /** Retired ones too. */
    readByIds: stored.readMemories,
    readConflicts: stored.readConflicts,
    readOpenConflicts: stored.readOpenConflicts,
    /** Retired ones too. */
    readSummaries: () => stored.readSummaries(),
    /** Drops the lines whose sources no longer stand, and restores what was pruned for them. */
    async amendSummaries() {
      run.tally.count('changes_dropped', (await writer.amendAll()).filter((outcome) => outcome !== 'applied').length);
    },
    /** Pinned, a gate rule, an entity page, still being written, or left as it is since a person undid a change to it. */
    isOffLimits,
    /** A person undid or deleted its summary, or edited its line. */
    isExemptFromSummary: ({ id }: MemoryInfo) => exempt.summary.has(id),

    retired,
    async apply(change: Change) {
      const outcome = isForbidden(change) ? ('forbidden' as const) : await write(change);
      run.tally.count('changes_dropped', Number(outcome === 'raced'));
      run.tally.count('changes_blocked', Number(outcome === 'blocked'));
      run.tally.count('changes_forbidden', Number(outcome === 'forbidden'));
      return outcome;
    },
  };
}
