import { createRequire } from 'node:module';
import { stripVTControlCharacters } from 'node:util';
import type wrap from 'wrap-ansi';

// These two take as long to load as Node takes to start, and most output needs neither.
const load = createRequire(import.meta.url);

const ONE_COLUMN_EACH = /^[ -~▁-█]*$/;

export function stringWidth(text: string): number {
  const visible = stripVTControlCharacters(text);
  return ONE_COLUMN_EACH.test(visible) ? visible.length : load('string-width').default(text);
}

export const wrapAnsi: typeof wrap = (...args) => load('wrap-ansi').default(...args);
