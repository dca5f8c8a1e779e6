import { type ChangeKind, heirOf, isAgeing } from './change.ts';
import type { Effect } from './effect.ts';
import { audienceOf } from './memory.ts';

/** What has become of a memory. */
export interface Fate {
  id: string;
  /** Null once it is destroyed. */
  hash: string | null;
  audience: string;
  project: string | null;
  live: boolean;
  /** Null unless it is cems that retired it. */
  retired: { kind: ChangeKind; at: number; into?: string | null; summarized?: boolean } | null;
}

/** It was retired on the strength of a summary's line, if one cites it. */
export const restsOnLine = ({ retired }: Fate): boolean => retired?.kind === 'prune' || Boolean(retired?.summarized);

export const hasAgedOut = (fate: Fate): boolean => restsOnLine(fate) || isAgeing(fate.retired?.kind ?? '');

/** Brings `fates` up to date with a change. */
export function followFates(fates: Map<string, Fate>, { change: { kind }, steps }: Effect): void {
  for (const { step, after } of steps.filter(({ step }) => step.action !== 'keep')) {
    const { id, hash, project, retiredAt: at } = after;
    const retired =
      step.action === 'retire'
        ? { kind, at: at!, into: heirOf(step), summarized: step.summarized }
        : fates.get(id)?.retired;
    fates.set(id, {
      id,
      hash,
      audience: audienceOf(after),
      project,
      live: at === null,
      retired: (at && retired) || null,
    });
  }
}
