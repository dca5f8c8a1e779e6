import { sum } from '../../collections.ts';
import { number } from '../../counted.ts';
import { binOf, HISTOGRAM_MARGIN } from '../../engine/tally.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { bar, paint, screenWidth } from './layout.ts';

const STEP = 2;

const range = (from: number, to = 101) => Array.from({ length: to - from }, (_, index) => from + index);

/** How close each checked memory is to its nearest neighbour, with the two thresholds marked. */
export function renderHistogram(nearest: Record<number, number>, settings: Settings): string {
  const { CEMS_DEDUP_LLM_THRESHOLD: judged, CEMS_DEDUP_AUTOMERGE_THRESHOLD: merged } = settings;
  const marks = [
    { at: binOf(judged), text: `${judged}: the model judges from here` },
    { at: binOf(merged), text: `${merged}: copies merge from here` },
  ];
  const lowest = Math.max(1, binOf(judged - HISTOGRAM_MARGIN));
  const starts = range(lowest).filter(
    (start) => start === lowest || (start % STEP === 0 && start < 100) || marks.some(({ at }) => at === start),
  );
  const countOf = (bins: number[]) => sum(bins.map((bin) => nearest[bin] ?? 0));
  const rows = starts.map((start, index) => ({ start, count: countOf(range(start, starts[index + 1])) }));
  const tallest = Math.max(1, ...rows.map(({ count }) => count));
  const room = Math.min(40, screenWidth() - 18);
  return [
    paint.bold("Cosine to each memory's nearest neighbour"),
    `  lower ${number(nearest[0] ?? 0).padStart(7)}`,
    ...rows.flatMap(({ start, count }) => [
      ...marks.filter(({ at }) => at === start).map(({ text }) => paint.cyan(`  ── ${text} ──`)),
      `  ${(start / 100).toFixed(2)}  ${number(count).padStart(7)} ${bar(count, tallest, room)}`.trimEnd(),
    ]),
  ].join('\n');
}
