import { isByAPerson } from './change.ts';
import type { JournalEntry } from './reversal.ts';

/** What a change did, in a digest's words, and how much it deserves a person's look. The less similar, the more. */
export function riskOf({ kind, reason, score, steps }: JournalEntry): { label: string; risk: number } {
  const rewrites = steps.some(({ before, after }) => before.hash !== after.hash);
  const doubt = 1 - (score ?? 0.8);
  if (kind === 'merge' && reason === 'same wording' && !rewrites) return { label: 'copies merged', risk: 0 };
  if (kind === 'merge')
    return rewrites
      ? { label: 'merged into a new text', risk: 4 + doubt }
      : { label: 'merged into the fuller text', risk: 4 + doubt / 2 };
  const known = KINDS[kind] ?? { label: kind, risk: isByAPerson(kind) ? 0.5 : 3 };
  return { ...known, risk: known.risk + doubt / 10 };
}

const KINDS: Record<string, { label: string; risk: number }> = {
  supersede: { label: 'replaced by a newer fact', risk: 5 },
  reflect: { label: 'condensed', risk: 3.8 },
  archive: { label: 'archived', risk: 3.6 },
  prune: { label: 'pruned', risk: 3.4 },
  erase: { label: 'taken back after an erasure', risk: 3 },
  summarize: { label: 'summarized', risk: 2 },
  conflict: { label: 'conflicts found', risk: 1.5 },
  amend: { label: 'summaries amended', risk: 1 },
};
