import { randomUUID } from 'node:crypto';
import { Refusal } from '../errors.ts';
import type { Change } from '../rules/change.ts';
import type { Outcome } from '../rules/effect.ts';
import type { Context } from '../store/db/store.ts';
import { finishRun, type RunKey, type RunStatus, startRun } from '../store/ledger/runs.ts';
import { atOnce, batched } from './batched.ts';
import { type ChangeWriter, changeWriter } from './change-writer.ts';
import { RunLocks } from './locks.ts';
import { modelsFor } from './models.ts';
import { userStore } from './user-store.ts';

export const SETBACKS = {
  raced: 'a memory changed in the meantime',
  collided: 'another live memory of that user has the very same text',
  blocked:
    'the source cannot take it. In a file, the text is back already or would not be one item in its place. In a table, the key is in use again, the columns have changed, or a constraint forbids it',
};

export type Apply = (changes: Change[]) => Promise<Outcome[]>;

/** What the list of runs is to say, beyond the changes in the journal. */
interface ManualRecord {
  destroyed: number;
  problems: string[];
}

/** Records a person's decisions as a run of their own, so that they are journaled and can be undone like a job's. */
export async function manualRun<T>(
  context: Context,
  job: string,
  decide: (apply: Apply, record: ManualRecord, tools: ReturnType<typeof toolsFor>) => Promise<T>,
) {
  const [{ store, userId }, run] = [context, { id: randomUUID(), job }];
  await startRun(store, run, userId);
  const heartbeat = new RunLocks(store, run.id);
  const record: ManualRecord = { destroyed: 0, problems: [] };
  let status: RunStatus = 'failed';
  const lost: string[] = [];
  const losses = () => (lost.length > 0 ? { purged_facts_lost: lost.length } : undefined);
  try {
    const tools = toolsFor(context, run, (change) => lost.push(...(change.lost ?? [])));
    const result = await decide(tools.apply, record, tools);
    status = record.problems.length > 0 ? 'incomplete' : 'success';
    return { run_id: run.id, ...result, ...losses() };
  } finally {
    await heartbeat.close();
    const { destroyed, problems } = record;
    const results = { ...(destroyed > 0 && { memories_destroyed: destroyed }), ...losses() };
    await finishRun(store, run, { status, results, usage: {}, problems }, destroyed);
  }
}

function toolsFor(context: Context, run: RunKey, onApplied: (change: Change) => void) {
  const { vectors } = modelsFor(context);
  const embed = batched((texts: string[]) => vectors.embed(texts), atOnce);
  const storeOf = (userId: string) => userStore(context.store, userId, { run }, vectors);
  const writers = new Map<string, ChangeWriter>();

  const apply: Apply = async (changes) => {
    const outcomes = new Map<Change, Outcome>();
    for (const [userId, own] of Map.groupBy(changes, ({ steps }) => steps[0]!.memory.userId)) {
      const writer = writers.get(userId) ?? changeWriter(storeOf(userId), embed, onApplied);
      writers.set(userId, writer);
      for (const [index, outcome] of (await writer.apply(own)).entries()) outcomes.set(own[index]!, outcome);
    }
    return changes.map((change) => outcomes.get(change)!);
  };
  return { apply, storeOf, embed, onApplied };
}

/** Applies changes that share no memory, as one run. With none, there is no run. */
export async function applyByHand(
  context: Context,
  job: string,
  changes: Change[],
): Promise<{ run_id: string | null; purged_facts_lost?: number }> {
  if (changes.length === 0) return { run_id: null };
  return manualRun(context, job, async (apply) => {
    const outcomes = await apply(changes);
    const setback = outcomes.find((outcome) => outcome !== 'applied');
    const done = outcomes.filter((outcome) => outcome === 'applied').length;
    if (!setback) return {};
    const changed = done ? `Only ${done} of ${changes.length} were` : 'Nothing was';
    throw new Refusal(`${changed} changed: ${SETBACKS[setback]}.`);
  });
}
