import type { Work } from '../../../engine/work.ts';
import { writeMerge } from '../../../engine/write-merge.ts';
import { CallFailure } from '../../../models/failures.ts';
import { judgePairs } from '../../../models/tasks/judge-pairs.ts';
import { type ConflictStatus, edited, orderedPair } from '../../../rules/change.ts';
import { type Decision, decidePair, type Facts, mergeChange } from '../../../rules/decide-pair.ts';
import { currentHash, currentOf, withEarlierOf } from '../../../rules/earlier.ts';
import type { Pair } from '../../../rules/memory.ts';
import type { Settled } from './settled.ts';

export type Settling = Work<'duplicates_merged' | 'conflicts_found' | 'close_but_reworded'>;

const TEXT_IS_TAKEN = { parked: 'another memory of this user already has the merged text' };
const MERGED_BEFORE = {
  relation: 'duplicate',
  confidence: 1,
  proven: true,
  reason: 'this text was merged into it before',
} as const;

export const factsOf = ({ settings, memories }: Work, conflict?: ConflictStatus): Facts => ({
  settings,
  conflict,
  isOffLimits: memories.isOffLimits,
});

/** Takes one pair from its verdict, through the gates, to its change. */
export async function settlePair(work: Settling, pair: Pair, facts: Facts): Promise<Settled> {
  const decision = decidePair(pair, facts);
  const end = (outcome: Settled['outcome']) => ({ ...pair, outcome });
  switch (decision.action) {
    case 'judge': {
      const { CEMS_DEDUP_AUTOMERGE_THRESHOLD: high, CEMS_DEDUP_LLM_THRESHOLD: low } = work.settings;
      work.count('close_but_reworded', Number(pair.score >= high && high > low));
      const reply = await work.ask(judgePairs, pair);
      if ('answer' in reply) return settlePair(work, pair, { ...facts, verdict: reply.answer });
      return end(facts.conflict && 'noModel' in reply ? 'kept apart' : reply);
    }
    case 'restate': {
      const reply = await restate(work, pair, decision);
      if (reply === 'protected' || !('answer' in reply)) return end(reply);
      return settlePair(work, pair, { ...facts, approved: reply.answer });
    }
    case 'merge':
      return merge(work, pair, decision);
    case 'conflict':
      return end(await recordConflict(work, pair, decision.reason));
    default:
      return end(decision.action);
  }
}

/** A text that states both memories. If the one said to cover the other does not, a written merge is its repair. */
async function restate(work: Settling, { a, b }: Pair, { cover, mayWrite }: Decision & { action: 'restate' }) {
  const reply = cover && (await work.gates.check(currentOf(cover), [a, b], 'cover'));
  if (reply && !('answer' in reply)) return reply;
  const objection = reply?.answer.objection;
  if (cover && !objection) return { answer: currentOf(cover) };
  if (!mayWrite) return 'protected';
  const failed = await work.vectors.obstacle();
  const meanwhile = (text: string) => work.vectors.embedAhead(withEarlierOf(text, [a, b]), [a, b]);
  return failed ? { failed } : writeMerge({ ...work, meanwhile }, [a, b], objection);
}

async function merge(work: Settling, pair: Pair, decision: Decision & { action: 'merge' }): Promise<Settled> {
  const { survivor, source } = decision;
  const text = decision.text === undefined ? undefined : await work.vectors.embed(decision.text, [survivor, source]);
  if (text instanceof CallFailure) return { ...pair, outcome: { failed: text } };
  const outcome = await work.apply(mergeChange({ ...pair, ...decision, sources: [source], text }, work.settings));
  if (outcome !== 'applied') return { ...pair, outcome: outcome === 'collided' ? TEXT_IS_TAKEN : 'raced' };
  work.count('duplicates_merged');
  if (!text) return { ...pair, outcome: 'merged', replaced: [source.id] };

  // Knowing that the new text covers its sources, one of them arriving again changes no wording and costs nothing.
  const a = edited(survivor, { text });
  const verdict = { ...MERGED_BEFORE, coveredBy: currentHash(a) };
  await Promise.all([survivor, source].map((b) => work.remember(judgePairs, { a, b }, verdict, [a])));
  return { ...pair, outcome: 'merged', replaced: [survivor.id, source.id] };
}

/** A side that lived on only in a summary loses its line, and comes back unless a live memory has its very text. */
async function recordConflict(work: Settling, { a, b, score }: Pair, reason: string) {
  const conflicts = [{ ...orderedPair(a.id, b.id), from: null, to: 'open' as const }];
  const record = (pruned: 'restore' | 'keep') => {
    const steps = [a, b].map((memory) => ({ action: memory.retiredAt === null ? 'keep' : pruned, memory }));
    return work.apply({ kind: 'conflict', reason, score, steps, conflicts });
  };
  const outcome = await record('restore');
  if ((outcome === 'collided' ? await record('keep') : outcome) !== 'applied') return 'raced';
  work.count('conflicts_found');
  return 'conflict';
}
