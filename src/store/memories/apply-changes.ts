import { isDeepStrictEqual } from 'node:util';
import { halves, idsOf } from '../../collections.ts';
import { CemsError, codeOf } from '../../errors.ts';
import { byPair, type Change, editOf, heirOf, isByAPerson, plannedMemoriesOf, type Step } from '../../rules/change.ts';
import { netMoves } from '../../rules/conflict-moves.ts';
import { type Effect, effectOf, type Outcome } from '../../rules/effect.ts';
import { type EmbedInputs, Setback, VectorsWanted } from '../db/mirror.ts';
import { query, readFacts, type Store, transact } from '../db/store.ts';
import { exempt } from '../ledger/exemptions.ts';
import { writeJournal } from '../ledger/journal.ts';
import type { RunKey } from '../ledger/runs.ts';
import { chunksFor, markBorrowed, replaceChunks } from '../vectors/chunks.ts';
import { conflictsOf, writeConflicts } from './conflicts.ts';
import { insertMemories, lockMemories, recordAges, updateMemories } from './memories.ts';
import { writeRelations } from './relations.ts';
import { destroyMemories, forgetRetirement, retireMemories } from './retired.ts';
import { writeSummaryItems } from './summaries.ts';

export interface ApplyOptions {
  run: RunKey;
  hard?: boolean;
  /** A lock that the run must still hold. */
  lock?: string;
  /** The changes stand or fall together. */
  whole?: boolean;
  /** For a source's rows: the vectors at hand, by what was embedded, and how to get others. */
  rowVectors?: { known: Map<string, Float32Array>; embed: EmbedInputs };
}

const SETBACKS: Record<string, Outcome> = { 23505: 'collided', 23503: 'raced', '40P01': 'raced', '55P03': 'raced' };

export const lockLost = () => new CemsError('This run lost its lock to another one and stopped. The other carries on.');

/**
 * The one way in which memories change. Each change is applied and journaled whole, or not at all. Changes that are
 * given together must not share a memory that one of them changes; they share a transaction.
 */
export async function applyChanges(store: Store, changes: Change[], options: ApplyOptions): Promise<Outcome[]> {
  try {
    const work = (transaction: Store) => applyTogether(transaction, changes, options);
    return await (store.mirror?.transact(work) ?? transact(store, work));
  } catch (error) {
    if (error instanceof VectorsWanted && options.rowVectors) {
      const { known, embed } = options.rowVectors;
      for (const [index, vector] of (await embed(error.inputs)).entries()) known.set(error.inputs[index]!, vector);
      return applyChanges(store, changes, options);
    }
    const setback = error instanceof Setback ? error.outcome : SETBACKS[codeOf(error)];
    if (!setback) throw error;
    if (changes.length === 1 || options.whole) return changes.map(() => setback);
    const [first, second] = halves(changes);
    return [...(await applyChanges(store, first, options)), ...(await applyChanges(store, second, options))];
  }
}

async function applyTogether(transaction: Store, changes: Change[], options: ApplyOptions): Promise<Outcome[]> {
  await begin(transaction, options);
  const ids = idsOf(changes.flatMap(plannedMemoriesOf));
  const locked = await lockMemories(transaction, ids);
  // Read only now: a switch of model keeps everybody from locking memories until it has committed.
  const space = (await readFacts(transaction)).vector_space;
  const conflicts = byPair(await conflictsOf(transaction, ids));
  const isInSpace = (step: Step) => (editOf(step).text?.space ?? space) === space;
  const effects = changes.map((change) =>
    change.steps.every(isInSpace) ? effectOf(change, locked, conflicts) : undefined,
  );
  const applied = effects.filter((effect) => effect !== undefined);
  if (options.whole && applied.length < changes.length) return changes.map(() => 'raced');
  if (applied.length > 0) {
    await transaction.mirror?.push(transaction, applied, options.rowVectors?.known ?? new Map());
    await write(transaction, applied, options);
  }
  return effects.map((effect) => (effect ? 'applied' : 'raced'));
}

async function begin(transaction: Store, { run, lock }: ApplyOptions): Promise<void> {
  // The agent must not wait long on cems, even if this process freezes, nor cems on the agent.
  const [state] = await query(transaction)<{ held: boolean }>`
    select set_config('lock_timeout', '5s', true),
      set_config('idle_in_transaction_session_timeout', ${transaction.embedded ? '0' : '10s'}, true),
      exists (select from cems_locks where name = ${lock ?? ''} and run_id = ${run.id}) as held`;
  if (lock && !state?.held) throw lockLost();
}

async function write(transaction: Store, effects: Effect[], { run, hard }: ApplyOptions): Promise<void> {
  const steps = effects.flatMap(({ change, steps }) => steps.map((each) => ({ ...each, kind: change.kind })));
  const memoriesTo = (...actions: Step['action'][]) =>
    steps.filter(({ step }) => actions.includes(step.action)).map(({ after }) => after);
  const retiring = steps.flatMap(({ step, kind }) =>
    step.action === 'retire' ? [{ ...step, into: heirOf(step), kind }] : [],
  );
  const edits = steps.map(({ step, after: { id, hash } }) => ({ id, hash, ...editOf(step) }));
  const rewritten = edits.flatMap(({ id, text }) => (text ? { id, chunks: chunksFor(id, text.chunks) } : []));
  const borrowing = edits.filter(({ text }) => text?.borrowed);
  // A summary whose record of lines alone changes is not written.
  const edited = steps.filter(({ step, before, after }) =>
    step.action === 'edit'
      ? !(step.edit.items && isDeepStrictEqual(before, after))
      : step.action === 'retire' && step.edit,
  );
  const unaided = steps.filter(({ step, kind }) => step.action === 'restore' && !isByAPerson(kind));
  const summaries = edits.filter(({ items }) => items);
  const exemptions = effects.flatMap(({ change }) => change.exempts ?? []);

  // A user's live texts are unique, so each text is given up before another memory takes it.
  await retireMemories(transaction, retiring);
  await updateMemories(
    transaction,
    edited.map(({ after }) => after),
  );
  await updateMemories(transaction, memoriesTo('restore'));
  await forgetRetirement(
    transaction,
    unaided.map(({ after }) => after.id),
  );
  await insertMemories(transaction, memoriesTo('create'));
  await recordAges(transaction, memoriesTo('retire', 'edit', 'restore', 'create'));
  const journaled = await writeJournal(
    transaction,
    run,
    effects.filter(({ steps }) => steps.length > 0),
  );
  await writeRelations(transaction, journaled);
  await replaceChunks(transaction, rewritten);
  await markBorrowed(transaction, idsOf(borrowing));
  await writeSummaryItems(transaction, summaries);
  await writeConflicts(transaction, netMoves(effects.flatMap(({ moves }) => moves)));
  for (const same of Map.groupBy(exemptions, ({ from }) => from).values())
    await exempt(transaction, { ...same[0]!, ids: same.flatMap(({ ids }) => ids) });
  if (hard) await destroyMemories(transaction, memoriesTo('retire'));
}
