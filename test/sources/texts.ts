export const COPY = 'The office closes at noon on public holidays.';
export const HALVES = [
  'The nightly billing export runs on the staging cluster with zeppelin compression.',
  'The nightly billing export runs on the staging cluster with walrus retries.',
];
export const MERGED =
  'The nightly billing export runs on the staging cluster with zeppelin compression and walrus retries.';
export const OTHER = 'Lunch orders go through the kitchen tablet.';

/** Low enough for the two halves, in vectors that only count words. */
export const WIDE = { CEMS_DEDUP_LLM_THRESHOLD: '0.6' };
export const judgeHalves = (a, b) => (HALVES.includes(a) && HALVES.includes(b) ? 'duplicate' : undefined);
