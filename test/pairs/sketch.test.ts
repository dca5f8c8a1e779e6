import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { distance, sketchOf } from '../../src/pairs/sketch.ts';
import { splitByTopic, topicsOf } from '../../src/pairs/topics.ts';
import { range } from '../support/notes.ts';
import { randomVector, vectorNear } from '../support/vectors.ts';

test.each([
  [384, '09fbf1a15831d1b4f43d1c3782f2ee4b'],
  [1536, '95bcfe0cfeebdcbb57d2b1bf7a0b11c5'],
  [3072, '512525248f8dc98f23664fb568967f8f'],
])('at width %i, a sketch is the one that release 0.1.0 stored', (width, digest) => {
  sketchOf(new Float32Array(16_000).fill(7));
  const vector = Float32Array.from({ length: width }, (_, n) => ((n * n * 31 + n) % 101) - 50.5);

  expect(createHash('md5').update(sketchOf(vector)).digest('hex')).toBe(digest);
});

test('every bit counts towards a distance', () => {
  const none = new Int32Array(32);

  expect(distance(none, new Int32Array(32).fill(-1))).toBe(1024);
  expect(distance(none, none.with(31, 1 << 31).with(0, 3))).toBe(3);
});

test.each([20, 200])('a split of %i close twos parts at most the one at the cut', async (count) => {
  const firsts = range(count).map((n) => randomVector(`first ${n}`, 384));
  const vectors = [...firsts, ...firsts.map((first, n) => vectorNear(first, 0.85, `second ${n}`))];
  const memories = vectors.map((vector, n) => ({ id: `${n}`, sketch: sketchOf(Float32Array.from(vector)) }));

  const topics = await topicsOf(memories, new Map(memories.map((memory) => [memory.id, memory])));
  const [one, other] = splitByTopic(memories, topics, 1 / 3).map((side) => new Set(side.map(({ id }) => id % count)));

  expect(one.size).toBe(Math.ceil(count / 3));
  expect(one.intersection(other).size).toBeLessThanOrEqual(1);
});
