import { normalized, seededRandom } from './simulated-models.ts';

/** Wide enough that unrelated vectors stay far below every threshold, and narrow enough to be quick. */
export const WIDTH = 256;

export const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

export function randomVector(seed, width = WIDTH) {
  const next = seededRandom(seed);
  return normalized(Array.from({ length: width }, () => next() / 2 ** 31 - 1));
}

/** A unit vector at exactly this cosine to the unit vector `base`. */
export function vectorNear(base, cosine, seed) {
  const random = randomVector(seed, base.length);
  const shared = dot(random, base);
  const across = normalized(random.map((value, i) => value - shared * base[i]));
  return base.map((value, i) => cosine * value + Math.sqrt(1 - cosine ** 2) * across[i]);
}
