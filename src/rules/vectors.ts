import { currentOf } from './earlier.ts';
import { chunksMatch } from './memory.ts';

export function dot(a: Float32Array, b: Float32Array): number {
  let even = 0;
  let odd = 0;
  let index = 0;
  for (; index + 1 < a.length; index += 2) {
    even += a[index]! * b[index]!;
    odd += a[index + 1]! * b[index + 1]!;
  }
  return even + odd + (index < a.length ? a[index]! * b[index]! : 0);
}

/** Scales a vector to length 1, in place. One with no direction (zero, or not finite) gives nothing. */
export function normalize(vector: Float32Array): Float32Array | undefined {
  const length = lengthOf(vector);
  if (!(length > 0 && Number.isFinite(length))) return undefined;
  if (Math.abs(length - 1) < 1e-6) return vector;
  for (let index = 0; index < vector.length; index++) vector[index]! /= length;
  return vector;
}

/** The cosine of two unit vectors, rounded so that single precision cannot put it on the wrong side of a threshold. */
export const cosine = (a: Float32Array, b: Float32Array): number => Math.min(1, Math.round(dot(a, b) * 1e6) / 1e6);

/** One unit vector for a whole text: the mean of its parts, weighted by their length. */
export function wholeVector(parts: readonly { content: string; vector: Float32Array }[]): Float32Array | undefined {
  const [first] = parts;
  if (!first || !parts.every(({ vector }) => normalize(vector))) return undefined;
  if (parts.length === 1) return first.vector;
  const mean = new Float32Array(first.vector.length);
  for (const { content, vector } of parts) {
    for (let index = 0; index < mean.length; index++) mean[index]! += vector[index]! * content.length;
  }
  return normalize(mean);
}

/** The vector of a memory's current part. One whose chunks are missing, outdated or zero has none, and matches nothing. */
export function vectorOf(content: string, chunks: { content: string; vector: Float32Array }[]) {
  if (!chunksMatch(content, chunks)) return undefined;
  const earlier = content.slice(currentOf({ content }).length);
  const first = earlier ? chunks.findIndex((chunk, index) => index > 0 && earlier.startsWith(chunk.content)) : -1;
  return wholeVector(first < 0 ? chunks : chunks.slice(0, first));
}

export const lengthOf = (vector: Float32Array): number => Math.sqrt(dot(vector, vector));
