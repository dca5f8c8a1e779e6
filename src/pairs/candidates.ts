import { yieldToEventLoop } from '../collections.ts';
import { kernelWith } from './kernel.ts';
import { differingShare, mostDifferences, SKETCH_BITS, SKETCH_WORDS } from './sketch.ts';

/** How many neighbours of a memory go to the model. */
export const NEAREST = 5;
const MOST_CANDIDATES = 48;
const SMALL_GROUP = 32;
const HEAD_WORDS = 8;

/**
 * For each of the first `queries` sketches, the others that may be among its nearest at or above a cosine. The caller
 * checks these exactly. Those above `ceiling` are given too, but take none of the five places.
 */
export async function findCandidates(
  list: Int32Array[],
  queries: number,
  minCosine: number,
  ceiling = 1,
  signal?: AbortSignal,
) {
  const everyOther = (query: number) => [...list.keys()].filter((other) => other !== query);
  if (list.length <= SMALL_GROUP) return Array.from({ length: queries }, (_, query) => everyOther(query));

  const count = list.length;
  const { kernel, heads, sketches, limits, hits } = kernelWith({
    heads: count * HEAD_WORDS,
    sketches: count * SKETCH_WORDS,
    limits: count,
    hits: count * 2,
  });
  for (const [index, sketch] of list.entries()) {
    sketches.set(sketch, index * SKETCH_WORDS);
    heads.set(sketch.subarray(0, HEAD_WORDS), index * HEAD_WORDS);
  }
  const share = differingShare(minCosine);
  const [headLimit, whole] = [mostDifferences(share, HEAD_WORDS * 32), mostDifferences(share, SKETCH_BITS)];
  const shortlists = Array.from({ length: queries }, () => new Shortlist(whole, differingShare(ceiling) * SKETCH_BITS));
  limits.fill(whole, 0, queries);

  /** A shortlist that fills up lowers its limit, and so keeps the rest of a crowd inside the kernel. */
  function offer(to: number, other: number, distance: number) {
    if (to < queries) limits[to] = shortlists[to]!.offer(other, distance);
  }
  const addresses = [sketches.byteOffset, limits.byteOffset, hits.byteOffset] as const;
  for (let query = 0; query < queries; query++) {
    const found = kernel.scan(query, count, heads.byteOffset, headLimit, ...addresses);
    for (let at = 0; at < found * 2; at += 2) {
      offer(query, hits[at]!, hits[at + 1]!);
      offer(hits[at]!, query, hits[at + 1]!);
    }
    if (query % 64 === 0) await yieldToEventLoop(signal);
  }
  return shortlists.map((shortlist) => shortlist.members());
}

const INDEXES = 2 ** 32;

/** The closest few by sketch, and any others too close to them for the sketch to tell apart. */
class Shortlist {
  /** Distance and index in one number, so that they sort together. */
  private entries: number[] = [];

  constructor(
    private limit: number,
    private readonly nearest: number,
  ) {}

  /** Gives the greatest distance that is still wanted. */
  offer(index: number, distance: number): number {
    if (distance <= this.limit && this.entries.push(distance * INDEXES + index) >= MOST_CANDIDATES * 2) this.trim();
    return this.limit;
  }

  members(): number[] {
    this.trim();
    return this.entries.map((entry) => entry % INDEXES);
  }

  private trim(): void {
    const sorted = this.entries.sort((a, b) => a - b);
    const distanceAt = (rank: number) => Math.floor((sorted[rank - 1] ?? Infinity) / INDEXES);
    const last = NEAREST + sorted.filter((entry) => entry < this.nearest * INDEXES).length;
    if (sorted.length > last) {
      this.limit = Math.min(this.limit, mostDifferences((distanceAt(last) + 8) / SKETCH_BITS, SKETCH_BITS));
    }
    this.entries = sorted.slice(0, MOST_CANDIDATES).filter((entry) => entry < (this.limit + 1) * INDEXES);
    this.limit = Math.min(this.limit, distanceAt(MOST_CANDIDATES));
  }
}
