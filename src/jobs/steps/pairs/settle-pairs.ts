import { allFinished, unique } from '../../../collections.ts';
import { judgePairs } from '../../../models/tasks/judge-pairs.ts';
import { byPair } from '../../../rules/change.ts';
import { decidePair } from '../../../rules/decide-pair.ts';
import type { Memory, Pair } from '../../../rules/memory.ts';
import { factsOf, type Settling, settlePair } from './settle-pair.ts';
import { keyOf, type Settled } from './settled.ts';

/**
 * Settles all pairs side by side, each as soon as its answers arrive. Pairs that share a memory take turns, so the
 * result never depends on which answer came first, and nothing chains through a memory that has gone.
 */
export async function settlePairs(work: Settling, pairs: Pair[]): Promise<Settled[]> {
  const { memories } = work;
  const readConflicts = async (of: Pair[]) => byPair(await memories.readConflicts(unique(of.map(({ a }) => a.id))));
  const conflicts = await readConflicts(pairs);
  const facts = (pair: Pair, known = conflicts) => factsOf(work, known.get(keyOf(pair))?.status);
  const latest = new Map<string, Promise<Settled | undefined>>();
  const merged = new Set<string>();

  /** A merge changes its survivor's category and conflicts, if not its text. A conflict can bring a pruned memory back. */
  async function settleAsItIsNow(pair: Pair): Promise<Settled | undefined> {
    const hasChanged = ({ id, retiredAt }: Memory) => merged.has(id) || (retiredAt !== null && memories.get(id));
    if (![pair.a, pair.b].some(hasChanged)) return settlePair(work, pair, facts(pair));
    const asItIsNow = async (side: Memory) => {
      const live = memories.get(side.id);
      return hasChanged(side) ? live?.hash === side.hash && (await memories.read([live]))[0] : side;
    };
    const [a, b] = await Promise.all([pair.a, pair.b].map(asItIsNow));
    return a && b ? settlePair(work, { ...pair, a, b }, facts(pair, await readConflicts([pair]))) : undefined;
  }

  function takeTurn(pair: Pair, after?: Promise<unknown>) {
    const turn = allFinished([after, ...sidesOf(pair).map((id) => latest.get(id))]).then(async () => {
      const settled = await settleAsItIsNow(pair);
      if (settled?.outcome === 'merged') for (const id of sidesOf(pair)) merged.add(id);
      return settled;
    });
    for (const id of sidesOf(pair)) latest.set(id, turn);
    return turn;
  }

  // The closest pairs that share no memory go first. If they merge, verdicts on their neighbours are never paid for.
  const following: Pair[] = [];
  const turns = pairs.flatMap((pair) => {
    if (!sidesOf(pair).some((id) => latest.has(id))) return takeTurn(pair);
    following.push(pair);
    return [];
  });
  const leading = new Map(latest);
  async function judgeAhead(pair: Pair) {
    const leaders = await Promise.all(sidesOf(pair).map((id) => leading.get(id)));
    const replaced = leaders.flatMap((each) => each?.replaced ?? []);
    if (sidesOf(pair).some((id) => replaced.includes(id))) return;
    if (decidePair(pair, facts(pair)).action === 'judge') await work.ask(judgePairs, pair);
  }
  for (const pair of following) turns.push(takeTurn(pair, judgeAhead(pair)));
  return (await allFinished(turns)).filter((settled) => settled !== undefined);
}

/** Pruned memories share lines, and so all count as one. */
const sidesOf = ({ a, b }: Pair) => [a.id, b.id, ...(a.retiredAt || b.retiredAt ? ['pruned'] : [])];
