import { idsOf } from '../../../collections.ts';
import type { NoAnswer } from '../../../engine/asker.ts';
import { pairKey } from '../../../rules/change.ts';
import type { MemoryInfo, Pair } from '../../../rules/memory.ts';

/** What became of a pair. */
export interface Settled extends Pair {
  outcome: 'copy' | 'merged' | 'conflict' | 'kept apart' | 'protected' | 'raced' | NoAnswer;
  /** The ids of those of its memories whose texts are no longer live. */
  replaced?: string[];
}

export const keyOf = ({ a, b }: Pair): string => pairKey(a.id, b.id);

const isMerged = ({ outcome }: Settled) => outcome === 'copy' || outcome === 'merged';

/** Both memories of each merged pair, of which one is still live. */
export const mergedOf = (settled: Settled[]): MemoryInfo[] => settled.filter(isMerged).flatMap(({ a, b }) => [a, b]);

/** The pairs that have not been settled with these very texts. */
export function withoutSettled(pairs: Pair[], settled: Settled[]): Pair[] {
  const withTexts = (pair: Pair) => keyOf(pair) + pair.a.hash + pair.b.hash;
  const done = new Set(settled.map(withTexts));
  return pairs.filter((pair) => !done.has(withTexts(pair)));
}

/** The memories that were merged, and those of their neighbours that were being looked at. */
export function affectedByMerges(pairs: Pair[], settled: Settled[], lookedAt: MemoryInfo[]): MemoryInfo[] {
  const [merged, looked] = [mergedOf(settled), lookedAt].map((memories) => new Set(idsOf(memories)));
  return pairs
    .filter(({ a, b }) => merged!.has(a.id) || merged!.has(b.id))
    .flatMap(({ a, b }) => [a, b].filter(({ id }) => merged!.has(id) || looked!.has(id)));
}
