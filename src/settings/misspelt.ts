import { distance } from 'fastest-levenshtein';
import { SETTING_NAMES, type SettingName } from './schema.ts';

/** The setting that an unknown name was probably meant to be. A CEMS server's and client's own names are not that close. */
export function meantBy(name: string): SettingName | undefined {
  if (SETTING_NAMES.includes(name as SettingName)) return undefined;
  const typed = name.toUpperCase();
  const isNear = (real: string) =>
    distance(typed, real) <= real.length / 6 || typed === real.replace(/_(DAYS|CATEGORIES)$/, '');
  const near = SETTING_NAMES.filter((real) => real.startsWith('CEMS_') && isNear(real));
  return near.sort((a, b) => distance(typed, a) - distance(typed, b))[0];
}
