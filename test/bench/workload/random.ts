import { seededRandom } from '../../support/simulated-models.ts';

export type Random = ReturnType<typeof createRandom>;

/** Repeatable choices: the same seed always gives the same workload. */
export function createRandom(seed: string) {
  const next = seededRandom(seed);
  const between = (low: number, high: number) => low + (next() / 2 ** 32) * (high - low);
  const integer = (low: number, high: number) => Math.floor(between(low, high + 1));
  const pick = <T>(choices: readonly T[]) => choices[integer(0, choices.length - 1)];
  return { between, integer, pick };
}
