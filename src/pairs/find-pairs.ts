import { pack, unique, yieldToEventLoop } from '../collections.ts';
import { pairKey } from '../rules/change.ts';
import { cosine } from '../rules/vectors.ts';
import { findCandidates, NEAREST } from './candidates.ts';

/** Items that may be paired with one another. Only the chosen ones look for neighbours. */
export type Group<Item> = { chosen: Item[]; others: Item[] };

interface Search {
  threshold: number;
  /** Neighbours from this cosine up are left out, unless they are in `except`. */
  below?: { cosine: number; except: Set<string> };
  readVectors(ids: string[]): Promise<Map<string, Float32Array>>;
  /** How far down `onNearest` must be right, if that is below the threshold. */
  floor?: number;
  /** Told each chosen item's best score, or nothing if that is below the floor. */
  onNearest?(score: number | undefined): void;
  signal?: AbortSignal;
}

const VECTORS_AT_ONCE = 10_000;

/** Each chosen item with its five nearest at or above a cosine. Sketches propose, and vectors decide. */
export async function findPairs(groups: Group<{ id: string; sketch: Int32Array }>[], search: Search) {
  const { threshold, floor = threshold, below, readVectors, onNearest, signal } = search;
  const proposals: { id: string; candidates: string[] }[] = [];
  for (const { chosen, others } of groups) {
    const members = [...chosen, ...others];
    const sketches = members.map(({ sketch }) => sketch);
    const found = await findCandidates(sketches, chosen.length, floor, below?.cosine, signal);
    for (const [index, { id }] of chosen.entries())
      proposals.push({ id, candidates: found[index]!.map((other) => members[other]!.id) });
  }

  const pairs = new Map<string, { ids: string[]; score: number }>();
  for (const page of pack(proposals, ({ candidates }) => candidates.length && candidates.length + 1, VECTORS_AT_ONCE)) {
    const wanted = page.flatMap(({ id, candidates }) => (candidates.length ? [id, ...candidates] : []));
    const vectors = await readVectors(unique(wanted));
    for (const { id, candidates } of page) {
      const own = vectors.get(id);
      const ranked = candidates
        .flatMap((other) =>
          own && vectors.get(other)?.length === own.length ? { other, score: cosine(own, vectors.get(other)!) } : [],
        )
        .filter(({ other, score }) => !below || score < below.cosine || below.except.has(other))
        .sort((x, y) => y.score - x.score || (x.other < y.other ? -1 : 1));
      for (const { other, score } of ranked.slice(0, NEAREST))
        if (score >= threshold) pairs.set(pairKey(id, other), { ids: [id, other], score });
      onNearest?.(ranked.find(({ score }) => score >= floor)?.score);
      await yieldToEventLoop(signal);
    }
  }
  return [...pairs.values()];
}
