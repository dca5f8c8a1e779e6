import type { Behaviours } from '../../support/simulated-provider.ts';
import { atCosine, direction } from './vectors.ts';
import type { PlantedPair, Workload } from './workload.ts';

// Output tokens cost time, so every reason has the same 55 characters.
const VERDICTS = {
  copy: { reason: 'Both state the same fact, and in nearly the same words.', relation: 'duplicate', covered_by: 'a' },
  paraphrase: { reason: 'Both state the same fact, and each adds its own detail.', relation: 'duplicate' },
  conflict: { reason: 'They cover the same subject and cannot both be correct.', relation: 'conflicting' },
  related: { reason: 'They share a subject but each one gives different facts', relation: 'related' },
  unplanted: { reason: 'They are about different things and have no common fact', relation: 'distinct' },
};

export const NEW_MODEL = 'a-newer-model';

/** Models for the simulated provider that know what was planted, and so are always right. */
export function oracle({
  memories,
  pairs,
  condensed,
}: Workload): Pick<Behaviours, 'embed' | 'judge' | 'merge' | 'condense' | 'check'> {
  const vectors = new Map(memories.map(({ text, vector }) => [text, vector]));
  const pairOf = new Map<string, PlantedPair>();
  for (const pair of pairs) {
    const { original, partner, merged } = pair;
    pairOf.set(original.text, pair).set(partner.text, pair);
    if (merged) vectors.set(merged, () => atCosine(original.vector(), 0.97, merged));
  }
  return {
    embed: (text, model) =>
      model === NEW_MODEL ? direction(model + text) : (vectors.get(text)?.() ?? direction(text)),
    judge(a, b) {
      const pair = pairOf.get(a);
      return VERDICTS[pair && pair === pairOf.get(b) ? pair.kind : 'unplanted'];
    },
    merge: ([{ text }]) => pairOf.get(text)?.merged,
    // Without planted twos, the provider joins neighbours.
    condense: ({ memories }) =>
      condensed &&
      [...Map.groupBy(memories, ({ text }) => condensed.get(text) ?? text).values()].map((two) => ({
        text: condensed.get(two[0].text) ?? two[0].text,
        sources: two.map(({ id }) => id),
      })),
    check: () => ({}),
  };
}
