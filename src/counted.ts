export const number = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ',');

/** "1 memory", "1,200 memories". */
export const counted = (count: number, noun: string): string =>
  `${number(count)} ${count === 1 ? noun : `${noun.replace(/(?<![aeiou])y$/, 'ie')}s`}`;

/** "a, b and 3 more", with at most `maxCount` of the `names`. */
export function formatList(names: string[], maxCount: number): string {
  const rest = names.length > maxCount ? ` and ${number(names.length - maxCount)} more` : '';
  return names.slice(0, maxCount).join(', ') + rest;
}
