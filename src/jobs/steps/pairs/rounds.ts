import { byId } from '../../../collections.ts';
import type { Work } from '../../../engine/work.ts';
import type { MemoryInfo, Pair } from '../../../rules/memory.ts';
import { isBeingWritten, isEntityPage, SUMMARY_CATEGORY } from '../../../rules/protection.ts';
import type { Settling } from './settle-pair.ts';
import { settlePairs } from './settle-pairs.ts';
import { affectedByMerges, mergedOf, type Settled, withoutSettled } from './settled.ts';

const MOST_ROUNDS = 30;

export const listComparable = ({ memories, now }: Work): MemoryInfo[] =>
  memories
    .list()
    .filter((memory) => memory.category !== SUMMARY_CATEGORY && !isEntityPage(memory) && !isBeingWritten(memory, now));

/** Each once, as it is now. */
export const stillLive = (work: Work, memories: MemoryInfo[]): MemoryInfo[] =>
  [...byId(memories).keys()].flatMap((id) => work.memories.get(id) ?? []);

interface Look {
  /** Settles what takes no search. */
  first?(memories: MemoryInfo[]): Promise<Settled[]>;
  findPairs(memories: MemoryInfo[]): Promise<Pair[]>;
}

/**
 * Settles the pairs around some memories. A merge gives its survivor new neighbours, so it looks again around each until
 * nothing moves. `unfinished` are those that the last round left.
 */
export async function settleAround(work: Settling, memories: MemoryInfo[], { first, findPairs }: Look) {
  let [settled, toCheck] = [[] as Settled[], memories];
  for (let round = 0; round < MOST_ROUNDS && toCheck.length > 0; round++) {
    const atOnce = (await first?.(toCheck)) ?? [];
    toCheck = stillLive(work, [...toCheck, ...mergedOf(atOnce)]);
    const pairs = await findPairs(toCheck);
    const results = await settlePairs(work, withoutSettled(pairs, settled));
    settled = [...settled, ...atOnce, ...results];
    toCheck = stillLive(work, affectedByMerges(pairs, results, toCheck));
  }
  return { settled, unfinished: toCheck };
}
