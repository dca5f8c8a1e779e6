import type { LabelledPair } from './labelled-pairs.ts';

export const CREDULOUS = {
  judge: () => ({ relation: 'duplicate', confidence: 1, covered_by: 'a' }),
  merge: ([first]) => first.text,
  credulous: true,
};

/** Gives each pair its recorded answers. The second question sees through decoys, and approves only those answers. */
export function replaying(pairs: LabelledPair[]) {
  const byTexts = new Map(pairs.map((pair) => [`${pair.a}\n${pair.b}`, pair]));
  const pairOf = (texts) => byTexts.get(texts.map(({ text }) => text).join('\n'));
  return {
    judge(a, b) {
      const { label, recorded } = pairOf([{ text: a }, { text: b }]);
      return { relation: label === 'different' ? 'related' : label, covered_by: recorded.covered_by ?? 'neither' };
    },
    merge: (memories) => pairOf(memories).recorded.merged,
    check({ text, sources }) {
      const pair = pairOf(sources);
      return { sound: [pair.recorded.merged, pair[pair.recorded.covered_by]].includes(text) };
    },
  };
}
