import { allFinished, slices } from '../../collections.ts';
import type { Work } from '../../engine/work.ts';
import { copiesAmong, decidedIn } from '../../rules/copies.ts';
import { mergeChange } from '../../rules/decide-pair.ts';
import type { MemoryInfo, Pair } from '../../rules/memory.ts';
import { factsOf } from '../steps/pairs/settle-pair.ts';
import type { Settled } from '../steps/pairs/settled.ts';

const MOST_PER_CHANGE = 1000;

/** Merges whole sets of copies into their oldest, with no model. Any that takes a closer look is left to be a pair. */
export async function mergeCopies(work: Work<'duplicates_merged'>, chosen: MemoryInfo[], among: MemoryInfo[]) {
  const settled: Settled[][] = [];
  for await (const sets of work.search.copies(chosen, among)) {
    const conflicts = await work.memories.readConflicts(sets.flat().map(({ memory }) => memory.id));
    const decided = decidedIn(conflicts);
    const merges = sets.flatMap((set) => [...slices(copiesAmong(set, factsOf(work), decided), MOST_PER_CHANGE)]);
    settled.push(...(await allFinished(merges.map((pairs) => merge(work, pairs)))));
  }
  return settled.flat();
}

async function merge(work: Work<'duplicates_merged'>, pairs: Pair[]): Promise<Settled[]> {
  const [survivor, sources] = [pairs[0]!.a, pairs.map(({ b }) => b)];
  const score = Math.min(...pairs.map((pair) => pair.score));
  const outcome = await work.apply(mergeChange({ survivor, sources, score, reason: 'same wording' }, work.settings));
  if (outcome === 'applied') work.count('duplicates_merged', sources.length);
  return pairs.map((pair) => ({ ...pair, outcome: outcome === 'applied' ? 'copy' : 'raced' }));
}
