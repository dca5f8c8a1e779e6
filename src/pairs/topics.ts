import type { MemoryInfo } from '../rules/memory.ts';
import { findCandidates } from './candidates.ts';
import { distance } from './sketch.ts';

/** By memory, the sketch that places it. Close memories share one, and so end up side by side. */
export type Topics = Map<string, { sketch: Int32Array; rank: number }>;

const CLOSE = 0.7;

/** A memory takes the topic of its nearest neighbour, if that comes before it. */
export async function topicsOf(memories: MemoryInfo[], prints: Map<string, { id: string; sketch: Int32Array }>) {
  const known = memories.flatMap(({ id }) => prints.get(id) ?? []);
  const sketches = known.map(({ sketch }) => sketch);
  const candidates = await findCandidates(sketches, known.length, CLOSE);
  const topics: Topics = new Map();
  for (const [rank, { id, sketch }] of known.entries()) {
    const [nearest] = candidates[rank]!.toSorted(
      (a, b) => distance(sketch, sketches[a]!) - distance(sketch, sketches[b]!),
    );
    topics.set(id, topics.get(known[nearest ?? rank]!.id) ?? { sketch, rank });
  }
  return topics;
}

/** Cuts memories in two: by project where they have several, else by which of two far-apart members each is nearer. */
export function splitByTopic<M extends MemoryInfo>(memories: M[], topics: Topics, firstShare: number): [M[], M[]] {
  const between = (a: M, b: M) => {
    const [x, y] = [topics.get(a.id), topics.get(b.id)];
    return x && y ? distance(x.sketch, y.sketch) : 0;
  };
  const farthestFrom = (pole: M) =>
    memories.reduce((far, each) => (between(pole, each) > between(pole, far) ? each : far));
  const north = farthestFrom(memories.find(({ id }) => topics.has(id)) ?? memories[0]!);
  const south = farthestFrom(north);
  const leanings = new Map(memories.map((memory) => [memory, between(north, memory) - between(south, memory)]));
  const byProject = (a: M, b: M) =>
    Number((a.project ?? '') > (b.project ?? '')) - Number((a.project ?? '') < (b.project ?? ''));
  const rankOf = ({ id }: M) => topics.get(id)?.rank ?? 0;
  const ordered = memories.toSorted(
    (a, b) => byProject(a, b) || leanings.get(a)! - leanings.get(b)! || rankOf(a) - rankOf(b),
  );
  const cut = Math.ceil(ordered.length * firstShare);
  return [ordered.slice(0, cut), ordered.slice(cut)];
}
