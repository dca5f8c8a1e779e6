import { lostFactsNote } from '../../engine/tally.ts';

/** A sentence to follow the outcome of a person's decision, if that cost any. */
export const lostFacts = ({ purged_facts_lost: count }: { purged_facts_lost?: number }): string =>
  count ? ` ${lostFactsNote(count)}.` : '';
