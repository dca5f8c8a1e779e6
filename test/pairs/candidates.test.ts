import { expect, test } from 'vitest';
import { findCandidates } from '../../src/pairs/candidates.ts';
import { sketchOf } from '../../src/pairs/sketch.ts';
import { dot, randomVector, vectorNear } from '../support/vectors.ts';

const candidatesOf = (vectors, queries = vectors.length) =>
  findCandidates(
    vectors.map((vector) => sketchOf(Float32Array.from(vector))),
    queries,
    0.8,
  );

test.each([64, 384, 1536, 3072])(
  'at width %i, every pair just above the threshold is a candidate, and few others are',
  async (width) => {
    const firsts = Array.from({ length: 300 }, (_, n) => randomVector(`first ${n}`, width));
    const seconds = firsts.map((first, n) => vectorNear(first, 0.801, `second ${n}`));

    const candidates = await candidatesOf([...firsts, ...seconds]);

    expect(firsts.filter((_, n) => !candidates[n].includes(n + 300) || !candidates[n + 300].includes(n))).toEqual([]);
    expect(candidates.flat().length).toBeLessThan(2 * 600);
  },
);

test('in a crowd that is all above the threshold, lists stay short and hold the nearest', async () => {
  const centre = randomVector('centre');
  const crowd = Array.from({ length: 1000 }, (_, n) => vectorNear(centre, 0.92, `member ${n}`));
  const queries = crowd.slice(-50).map((member, n) => vectorNear(member, 0.97, `query ${n}`));

  const candidates = await candidatesOf([...queries, ...crowd], queries.length);

  expect(dot(crowd[0], crowd[1])).toBeGreaterThan(0.8);
  expect(candidates).toHaveLength(50);
  for (const [n, list] of candidates.entries()) {
    expect(list).toContain(1000 + n);
    expect(list.length).toBeLessThan(100);
  }
});

test('a memory is not its own candidate', async () => {
  const vector = randomVector('same');

  expect(await candidatesOf([vector, vector])).toEqual([[1], [0]]);
});
