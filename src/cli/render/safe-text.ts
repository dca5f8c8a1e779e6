import { replaceHiddenRuns } from '../../rules/hidden-characters.ts';

// Control characters, and those that reorder or break a line.
const UNSAFE = /[\p{Cc}\u202a-\u202e\u2066-\u2069\u2028\u2029]/gu;

/** Escapes each UTF-16 code unit, so that the result is also valid inside a JSON string. */
const escapeCodeUnits = (characters: string) =>
  characters.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const escapeUnsafe = (text: string) =>
  replaceHiddenRuns(text, escapeCodeUnits).replace(UNSAFE, (found) =>
    found === '\n' ? found : escapeCodeUnits(found),
  );

/** Text from outside, with its control sequences and hidden characters escaped. Line breaks stay. */
export const safeLines = (text: string): string => escapeUnsafe(text.replace(/\r\n/g, '\n').replace(/\t/g, '  '));

export const safeLine = (text: string): string => safeLines(text).replace(/(?<!\s)\s*\n\s*/g, ' ');

export const safeJson = (value: unknown, indent?: number): string => escapeUnsafe(JSON.stringify(value, null, indent));
