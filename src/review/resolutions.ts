export const RESOLUTIONS = ['keep_a', 'keep_b', 'keep_newer', 'keep_older', 'merge', 'dismiss'] as const;
export type Resolution = (typeof RESOLUTIONS)[number];

export const isByDate = (resolution: Resolution): boolean => resolution === 'keep_newer' || resolution === 'keep_older';

export const keepsAByDate = (resolution: Resolution, newer: 'a' | 'b' | null): boolean =>
  (newer === 'a') === (resolution === 'keep_newer');

export const QUESTION_KINDS = ['conflict', 'pair'] as const;
