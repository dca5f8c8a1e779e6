import { idsOf, unique } from '../../collections.ts';
import type { Work } from '../../engine/work.ts';
import type { Memory, MemoryInfo, Pair } from '../../rules/memory.ts';
import { liveLines, restingOn } from '../../rules/summary.ts';
import { listComparable } from '../steps/pairs/rounds.ts';

/** Three verdicts cost just under 400 tokens. A few memories may have all their five. */
const MOST_PAIRS = { each: 3, always: 300 };

/**
 * Each memory with its five nearest among those that consolidation does not compare it with: the less similar, and those
 * that live on only in a summary.
 */
export async function widerLook(work: Work<'pairs_too_far'>, memories: MemoryInfo[]): Promise<Pair[]> {
  const { CEMS_RECONCILE_THRESHOLD: threshold, CEMS_DEDUP_LLM_THRESHOLD: below } = work.settings;
  const wider = { below, retired: await readSummarized(work) };
  const pairs = await work.search.pairs(memories, listComparable(work), Math.min(threshold, below), wider);
  const kept = nearestFirst(pairs, memories).slice(0, Math.max(MOST_PAIRS.always, MOST_PAIRS.each * memories.length));
  work.count('pairs_too_far', pairs.length - kept.length);
  return kept.sort((x, y) => y.score - x.score);
}

async function readSummarized({ memories }: Work): Promise<Memory[]> {
  const stated = (await memories.readSummaries()).flatMap(liveLines).flatMap(restingOn);
  const retired = await memories.readByIds(unique(stated).filter((id) => !memories.get(id)));
  return [...retired.values()].filter(({ retiredAt }) => retiredAt !== null);
}

/** Every memory's nearest, then every memory's second nearest, and so on. `pairs` come closest first. */
function nearestFirst(pairs: Pair[], memories: MemoryInfo[]): Pair[] {
  const taken = new Map(idsOf(memories).map((id) => [id, 0]));
  const ranked = pairs.map((pair) => {
    const own = idsOf([pair.a, pair.b]).filter((id) => taken.has(id));
    for (const id of own) taken.set(id, taken.get(id)! + 1);
    return { pair, rank: Math.min(...own.map((id) => taken.get(id)!)) };
  });
  return ranked.sort((x, y) => x.rank - y.rank).map(({ pair }) => pair);
}
