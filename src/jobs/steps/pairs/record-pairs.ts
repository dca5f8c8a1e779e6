import { byId, idsOf } from '../../../collections.ts';
import { counted, number } from '../../../counted.ts';
import { type NoAnswer, withDetail } from '../../../engine/asker.ts';
import type { Mark, Work } from '../../../engine/work.ts';
import { type MemoryInfo, type Pair, projectKeyOf } from '../../../rules/memory.ts';
import { stillLive } from './rounds.ts';
import { keyOf, mergedOf, type Settled } from './settled.ts';

export const DUE_NOTES = {
  already_checked: (count: number) => `${number(count)} unchanged since the last check; --full-sweep redoes them`,
};

export const PAIR_NOTES = {
  without_vector: (count: number) =>
    `${number(count)} without a usable vector; "cems maintenance --job reindex" repairs them`,
  close_but_reworded: (count: number) =>
    `${counted(count, 'pair')} close enough to merge but worded differently, and so left to a model`,
  pairs_kept_apart: (count: number) =>
    `${counted(count, 'similar pair')} kept apart: related, distinct, uncertain or already decided`,
  pairs_protected: (count: number) =>
    `${counted(count, 'duplicate pair')} kept apart: pinned, gate rules, restored, or in different protected categories`,
};

type Recording = Work<keyof typeof PAIR_NOTES>;

/** The memories that a run looks at, and those that it would but for a limit. */
export interface Due {
  memories: MemoryInfo[];
  pending: MemoryInfo[];
  marks: Map<string, Mark>;
  /** `open`: one of its pairs is parked, or waits for a model. */
  stampOf(memory: MemoryInfo, open: boolean): string;
}

/** What the outcome of a memory's pairs depends on, of the memory itself. */
export const stateOf = (work: Work, memory: MemoryInfo): string =>
  [projectKeyOf(memory), memory.category, memory.hash, work.memories.isOffLimits(memory)].join();

export type Unsettled = Pair & { outcome: NoAnswer };

/** Counts how the pairs ended, and marks what later runs must come back to. Gives the pairs, and those left unsettled. */
export async function recordPairs(
  work: Recording,
  due: Due,
  { settled, unfinished }: { settled: Settled[]; unfinished: MemoryInfo[] },
) {
  const pairs = [...new Map(settled.map((pair) => [keyOf(pair), pair])).values()];
  const [retry, open] = [new Set(idsOf(unfinished)), new Set<string>()];
  const unsettled = pairs.flatMap(({ a, b, score, outcome }): Unsettled | [] => {
    if (outcome === 'raced') retry.add(a.id).add(b.id);
    if ([a, b].some(({ id, hash, retiredAt }) => retiredAt === null && work.memories.get(id)?.hash !== hash)) {
      // It was never judged, so what is left of it must be looked at again.
      if (typeof outcome !== 'string' && 'failed' in outcome) retry.add(a.id).add(b.id);
      return [];
    }
    if (outcome === 'kept apart') work.count('pairs_kept_apart');
    if (outcome === 'protected') work.count('pairs_protected');
    if (typeof outcome === 'string') return [];
    if ('failed' in outcome || ('noModel' in outcome && outcome.noModel === 'distrusted')) work.leaveUndone(outcome);
    ('failed' in outcome ? retry : open).add(a.id).add(b.id);
    return { a, b, score, outcome };
  });

  const looked = stillLive(work, [...due.memories, ...mergedOf(settled)]);
  const comparable = await work.search.fingerprints(looked);
  const touched = stillLive(work, [...due.pending, ...looked]);
  const marks = byId<Mark>(touched.map(({ id }) => ({ id, stamp: null, open: true })));
  for (const memory of looked.filter(({ id }) => comparable.has(id) && !retry.has(id)))
    marks.set(memory.id, { id: memory.id, stamp: due.stampOf(memory, open.has(memory.id)), open: open.has(memory.id) });
  const isNews = ({ id, stamp, open }: Mark) => due.marks.get(id)?.stamp !== stamp || due.marks.get(id)?.open !== open;
  await work.marks.save([...marks.values()].filter(isNews));

  work.count('beyond_limit', unfinished.length);
  work.count('without_vector', looked.length - comparable.size);
  return { pairs, unsettled };
}

/** Has "cems review" list the `waiting` among these pairs, and no others of them. Gives the counts of all that it lists. */
export function offerForReview(work: Work, pairs: Pair[], waiting: Unsettled[]) {
  const listed = waiting.map(({ outcome, ...pair }) => {
    if (!('parked' in outcome)) return pair;
    work.note(`parked, and listed by "cems review": ${outcome.parked}`);
    return { ...pair, parkedBecause: withDetail(outcome) };
  });
  return work.updateReview(pairs, listed);
}
