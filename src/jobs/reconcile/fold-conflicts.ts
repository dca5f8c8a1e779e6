import { allFinished, byId, idsOf, unique } from '../../collections.ts';
import { counted } from '../../counted.ts';
import type { NoAnswer } from '../../engine/asker.ts';
import type { Work } from '../../engine/work.ts';
import { CallFailure } from '../../models/failures.ts';
import { belongTogether, byTime, type Fold, foldChange, foldedText, foldsOf, type Sides } from '../../rules/fold.ts';
import { hasHiddenCharacters } from '../../rules/hidden-characters.ts';
import type { Memory, MemoryInfo, Pair } from '../../rules/memory.ts';
import type { Settling } from '../steps/pairs/settle-pair.ts';
import { settlePairs } from '../steps/pairs/settle-pairs.ts';
import type { Settled } from '../steps/pairs/settled.ts';

const leftOpen = (why: string) => (count: number) =>
  `${counted(count, 'conflict')} left open for "cems review": ${why}`;
export const OPEN_CONFLICT_NOTES = {
  open_same_day: leftOpen('both sides were said on the same day'),
  open_overlapping: leftOpen('one side joins what was said before and after the other'),
  open_undated: leftOpen("a side's date is unknown"),
  open_protected: leftOpen('a side is pinned, a gate rule or restored, or is in another project or protected category'),
  open_hidden_characters: leftOpen('a side has hidden characters'),
  open_not_replaced: leftOpen('the model found that the newer side does not replace the older'),
  open_without_model: leftOpen('there is no chat model'),
  open_distrusted: leftOpen('the checking model failed its decoys'),
};

type WhyOpen = keyof typeof OPEN_CONFLICT_NOTES;
type Folding = Settling & Work<'facts_superseded'>;
type Conflict = { a: Memory; b: Memory };

interface Folded {
  /** The memories that took in others, as they were before. */
  survivors: Memory[];
  /** The pairs that were settled on the way. */
  settled: Settled[];
  /** For each conflict that stays open, the reason. */
  open: (WhyOpen | NoAnswer)[];
}

/** Folds the conflicts that time has settled, until none is left. With `only`, those of these memories. */
export async function foldConflicts(work: Folding, only?: Set<string>): Promise<Folded> {
  const all = await readOpenConflicts(work);
  const conflicts = all.filter(({ a, b }) => !only || only.has(a.id) || only.has(b.id));
  const verdicts = await allFinished(conflicts.map((conflict) => examine(work, conflict)));
  const folds = foldsOf(verdicts.flatMap(({ sides }) => sides ?? []));
  const outcomes = await allFinished(folds.map((fold) => applyFold(work, fold)));
  const made = folds.filter((_, index) => outcomes[index]!.applied);
  if (made.length === 0)
    return { survivors: [], settled: [], open: [...verdicts, ...outcomes].flatMap(({ why }) => why ?? []) };

  const settled = await settlePairs(work, await inheritedPairs(work, made, all));
  const rest = await foldConflicts(work, only);
  return {
    ...rest,
    survivors: [...made.map(({ newest }) => newest), ...rest.survivors],
    settled: [...settled, ...rest.settled],
  };
}

async function readOpenConflicts({ memories }: Work): Promise<Conflict[]> {
  const conflicts = await memories.readOpenConflicts();
  const sides = byId(
    await memories.read(unique(conflicts.flatMap(({ a, b }) => [a, b])).flatMap((id) => memories.get(id) ?? [])),
  );
  return conflicts.flatMap(({ a, b }) => (sides.has(a) && sides.has(b) ? { a: sides.get(a)!, b: sides.get(b)! } : []));
}

/** Code says which side is newer, and the second question whether it replaces the other. */
async function examine(work: Work, { a, b }: Conflict): Promise<{ sides?: Sides; why?: WhyOpen | NoAnswer }> {
  if ([a, b].some(work.memories.isOffLimits) || !belongTogether([a, b], work.settings.CEMS_PROTECTED_CATEGORIES))
    return { why: 'open_protected' };
  if ([a, b].some(({ content }) => hasHiddenCharacters(content))) return { why: 'open_hidden_characters' };
  const sides = byTime(a, b, work.now);
  if (typeof sides === 'string') return { why: `open_${sides}` };
  const reply = await work.gates.replaces(sides);
  if ('noModel' in reply) return { why: reply.noModel === 'missing' ? 'open_without_model' : 'open_distrusted' };
  if (!('answer' in reply)) return { why: reply };
  return reply.answer ? { sides } : { why: 'open_not_replaced' };
}

async function applyFold(work: Folding, fold: Fold): Promise<{ applied?: boolean; why?: WhyOpen | NoAnswer }> {
  const [all, categories] = [[fold.newest, ...fold.replaced], work.settings.CEMS_PROTECTED_CATEGORIES];
  if (!belongTogether(all, categories)) return { why: 'open_protected' };
  const content = foldedText(fold);
  const text = content === fold.newest.content ? undefined : await work.vectors.embed(content, all);
  if (text instanceof CallFailure) return { why: { failed: text } };
  const outcome = await work.apply(foldChange(fold, text, categories));
  if (outcome === 'collided') return { why: { parked: 'another memory of this user already has the folded text' } };
  if (outcome === 'applied') work.count('facts_superseded', fold.replaced.length);
  return { applied: outcome === 'applied' };
}

/** What disagreed with a replaced memory is compared with the one that took its place, however far apart they are. */
async function inheritedPairs(work: Work, folds: Fold[], conflicts: Conflict[]): Promise<Pair[]> {
  const heirs = new Map(folds.flatMap(({ newest, replaced }) => idsOf(replaced).map((id) => [id, newest.id])));
  const touched = conflicts.filter(({ a, b }) => heirs.has(a.id) || heirs.has(b.id));
  const twos = touched.map(({ a, b }) =>
    idsOf([a, b])
      .map((id) => heirs.get(id) ?? id)
      .sort(),
  );
  const pairs: Pair[] = [];
  for (const [ids] of Map.groupBy(twos, String).values()) {
    const two: MemoryInfo[] = unique(ids!).flatMap((id) => work.memories.get(id) ?? []);
    if (two.length === 2) pairs.push(...(await work.search.pairs(two.slice(1), two, -1)));
  }
  return pairs;
}
