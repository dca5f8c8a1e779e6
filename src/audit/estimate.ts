import { sum } from '../collections.ts';

const CHARACTERS_PER_TOKEN = 4;
/** For each request about a pair: how often it holds the two texts, question and answer together, and its other tokens. */
const VERDICT = { texts: 1, others: 65 };
const MERGE_AND_CHECK = { texts: 3.3, others: 170 };
const SHARE_OF_DUPLICATES = 0.5;
const MOST_TO_RECONCILE_ONE = 400;

/** From the length of each similar pair's two texts together, and the number of memories. */
export function estimateTokens(pairs: number[], memories: number) {
  const cost = ({ texts, others }: typeof VERDICT) =>
    (texts * sum(pairs)) / CHARACTERS_PER_TOKEN + others * pairs.length;
  return {
    tokens: Math.round(cost(VERDICT) + SHARE_OF_DUPLICATES * cost(MERGE_AND_CHECK)),
    reconcile_tokens_at_most: memories * MOST_TO_RECONCILE_ONE,
  };
}
