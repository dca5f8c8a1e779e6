import { expect, test } from 'vitest';
import { cosine, normalize, wholeVector } from '../../src/rules/vectors.ts';

const of = (...values) => Float32Array.from(values);

test.each([[of(0, 0)], [of(1, Number.NaN)], [of(1, Infinity)]])('%s has no direction', (vector) => {
  expect(normalize(vector)).toBeUndefined();
});

test('a pair exactly at a threshold is not pushed under it by single precision', () => {
  expect(cosine(of(1, 0, 0), of(0.98, 0, Math.sqrt(1 - 0.98 ** 2)))).toBe(0.98);
});

test("a whole text's vector weighs its chunks by their length, not by their norm", () => {
  const chunks = [
    { content: 'abc', vector: of(100, 0) },
    { content: 'defg', vector: of(0, 1) },
  ];

  expect(wholeVector(chunks)).toEqual(of(0.6, 0.8));
});

test('a text with no chunks, or with one that has no direction, has no vector', () => {
  expect(wholeVector([])).toBeUndefined();
  expect(wholeVector([of(1, 0), of(0, 0)].map((vector) => ({ content: 'text', vector })))).toBeUndefined();
});
