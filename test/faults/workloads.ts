import {
  generateWorkload,
  plainWorkload,
  type Workload,
  widerWorkload,
  workloadInTwos,
} from '../bench/workload/workload.ts';

const ARCHIVE_DAYS = 90;

/** By job, memories that give it work. */
export const WORKLOADS: Record<string, Workload> = {
  consolidation: generateWorkload({ size: 200, groups: 2 }),
  reconcile: widerWorkload(200, 2),
  reflect: workloadInTwos(120, 6, 'joined', () => ({ category: 'observation' })),
  summarization: workloadInTwos(160, 8, 'same', (group) => ({
    category: `topic-${group}`,
    daysOld: group < 3 ? 120 : 45,
  })),
  reindex: plainWorkload(160, 4, (group) => ({ daysOld: group === 0 ? 200 : 1 })),
};

/** The memories that no text states, in their own words or in those planted for them. One that is due to be archived may go. */
export function lostFacts({ memories, pairs, condensed }: Workload, texts: string[]): string[] {
  const standIns = new Map(condensed);
  for (const { kind, original, partner, merged } of pairs) {
    if (kind === 'copy') standIns.set(original.text, partner.text).set(partner.text, original.text);
    if (merged) standIns.set(original.text, merged).set(partner.text, merged);
  }
  const all = texts.join('\n');
  return memories
    .filter(({ daysOld }) => daysOld < ARCHIVE_DAYS)
    .map(({ text }) => text)
    .filter((text) => !all.includes(text) && !all.includes(standIns.get(text) ?? text));
}
