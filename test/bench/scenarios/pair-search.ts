import { execFileSync } from 'node:child_process';
import { findPairs } from '../../../src/pairs/find-pairs.ts';
import { sketchOf } from '../../../src/pairs/sketch.ts';
import { pairKey } from '../../../src/rules/change.ts';
import { count, type Scenario, seconds } from '../scenario.ts';
import { WIDTH } from '../workload/vectors.ts';
import { generateWorkload } from '../workload/workload.ts';

const THRESHOLD = 0.8;

/** The peer: every pair once, in blocks, on all cores. It times only the search. */
const NUMPY = `
import json, sys, time, numpy
vectors = numpy.frombuffer(sys.stdin.buffer.read(), numpy.float32).reshape(-1, ${WIDTH}).copy()
started, pairs = time.perf_counter(), []
for first in range(0, len(vectors), 2000):
    scores = vectors[first:first + 2000] @ vectors[first:].T
    rows, columns = divmod(numpy.flatnonzero(scores >= ${THRESHOLD}), scores.shape[1])
    pairs += (numpy.stack([rows, columns], 1)[rows < columns] + first).tolist()
print(json.dumps({"seconds": time.perf_counter() - started, "pairs": pairs}))`;

function searchWithNumpy(vectors: Float32Array[]): { seconds: number; pairs: number[][] } {
  const input = Buffer.concat(vectors.map(({ buffer }) => new Uint8Array(buffer)));
  try {
    return JSON.parse(execFileSync('python3', ['-c', NUMPY], { input, encoding: 'utf8' }));
  } catch {
    throw new Error('This scenario needs a python3 with NumPy on the PATH.');
  }
}

async function search(vectors: Float32Array[], threshold: number) {
  const started = performance.now();
  const chosen = vectors.map((vector, index) => ({ id: `${index}`, sketch: sketchOf(vector) }));
  const readVectors = async (ids: string[]) => new Map(ids.map((id) => [id, vectors[id]]));
  const pairs = await findPairs([{ chosen, others: [] }], { threshold, readVectors });
  return {
    seconds: (performance.now() - started) / 1000,
    keys: new Set(pairs.map(({ ids: [a, b] }) => pairKey(a, b))),
  };
}

export const pairSearch: Scenario = {
  title: `the pair search alone, on 50,000 vectors of ${count(WIDTH)} dimensions`,
  long: true,
  async run() {
    const vectors = generateWorkload({ size: 50_000, groups: 1 }).memories.map(({ vector }) => vector());
    const [own, exact] = [await search(vectors, THRESHOLD), searchWithNumpy(vectors)];
    const found = exact.pairs.filter(([a, b]) => own.keys.has(pairKey(`${a}`, `${b}`))).length;
    return [
      seconds('cems', own.seconds, 'sketching, scanning and scoring, on one core'),
      seconds('NumPy', exact.seconds, 'exact, on all cores'),
      { name: 'As fast as NumPy', value: `${(exact.seconds / own.seconds).toFixed(1)}x` },
      {
        name: "Of NumPy's pairs, found",
        value: `${count(found)} of ${count(exact.pairs.length)}`,
        wrong: !(found / exact.pairs.length >= 0.999),
      },
      seconds('cems from 0.60', (await search(vectors, 0.6)).seconds, 'as reconcile needs it'),
    ];
  },
};
