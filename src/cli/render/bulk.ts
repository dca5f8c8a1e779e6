import { counted, number } from '../../counted.ts';
import { isByDate, keepsAByDate } from '../../review/resolutions.ts';
import type { BulkPlan, resolveAll } from '../../review/resolve-all.ts';
import { clipTogether } from './layout.ts';
import { lostFacts } from './lost-facts.ts';
import { safeLine } from './safe-text.ts';

const MOST_SHOWN = 3;
const DEEDS: Record<string, string> = {
  keep_newer: 'retire the older side of',
  keep_older: 'retire the newer side of',
  merge: 'merge the two sides of',
  dismiss: 'keep both sides of',
};

/** To follow "This will". */
export function describeBulk({ resolution, questions }: BulkPlan): string {
  const kinds = Array.from(
    Map.groupBy(questions, ({ kind }) => kind),
    ([kind, { length }]) => counted(length, kind === 'pair' ? 'similar pair' : kind),
  );
  return `${DEEDS[resolution]} ${kinds.join(' and ')}, as one run that can be undone`;
}

export function renderBulkSample({ resolution, questions }: BulkPlan): string {
  const lines = questions.slice(0, MOST_SHOWN).flatMap(({ doc_a_content: a, doc_b_content: b, newer }) => {
    const [first, second] = (keepsAByDate(resolution, newer) ? [a, b] : [b, a]).map(safeLine);
    const labels = isByDate(resolution) ? ['keep    ', 'retire  '] : ['one     ', 'other   '];
    return clipTogether([
      [labels[0]!, first!],
      [labels[1]!, second!],
    ]);
  });
  return [
    ...lines,
    ...(questions.length > MOST_SHOWN ? [`and ${number(questions.length - MOST_SHOWN)} more`] : []),
  ].join('\n');
}

export function renderBulkOutcome(plan: BulkPlan, done: Awaited<ReturnType<typeof resolveAll>>): string {
  const notes: [number, string][] = [
    [done.settled_meanwhile, 'went with them'],
    [done.skipped.length, 'could not be decided'],
    [plan.undated, 'stay open, since neither side is known to be newer'],
    [plan.pairs_not_asked, 'are similar pairs, which --kind pair takes'],
  ];
  const said = notes.flatMap(([count, note]) => (count > 0 ? `; ${number(count)} ${note}` : []));
  return `Closed ${number(done.resolved)} with ${plan.resolution}${said.join('')}.${lostFacts(done)}`;
}
