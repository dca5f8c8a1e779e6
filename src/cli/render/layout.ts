import { Chalk, supportsColor } from 'chalk';
import { stringWidth, wrapAnsi } from './text-width.ts';

export const paint = new Chalk({ level: process.env.NO_COLOR || !supportsColor ? 0 : supportsColor.level });

const NARROWEST = 20;
/** Wrapping takes up to a second for each megabyte, so longer lines are left to the terminal. */
const LONGEST_WRAPPED = 5000;
const GAP = '  ';

/** Piped output is not wrapped, so that it can be searched line by line. */
export const screenWidth = (): number =>
  Math.max(NARROWEST, process.stdout.columns || Number(process.env.COLUMNS) || Infinity);

/** Text after a label, wrapped to the screen with its later lines under its first. */
export function hang(label: string, text: string): string {
  const indent = stringWidth(label);
  const room = Math.max(NARROWEST / 2, screenWidth() - indent);
  const isTooWide = (line: string) => line.length <= LONGEST_WRAPPED && stringWidth(line) > room;
  const lines = text.split('\n').map((line) => (isTooWide(line) ? wrapAnsi(line, room, { hard: true }) : line));
  return label + lines.join('\n').replaceAll('\n', `\n${' '.repeat(indent)}`);
}

export const wrap = (text: string): string => hang('', text);

const clipWidth = () => (Number.isFinite(screenWidth()) ? screenWidth() : 80);

/** One line, cut to the screen, or to a usual screen if the output is piped. */
export function clip(line: string): string {
  const room = clipWidth();
  const start = line.slice(0, 4 * room);
  return stringWidth(start) <= room
    ? line
    : `${wrapAnsi(start, room - 1, { hard: true, wordWrap: false, trim: false }).split('\n')[0]}…`;
}

/** Lines of a label and a text. If a cut would hide where the texts differ, the words that they begin with go instead. */
export function clipTogether(lines: Fact[]): string[] {
  const [[label, first] = ['', '']] = lines;
  let shared = 0;
  while (shared < first.length && lines.every(([, text]) => text[shared] === first[shared])) shared++;
  const isHidden = lines.length > 1 && shared < first.length && label.length + shared > clipWidth() - NARROWEST;
  const from = isHidden ? first.lastIndexOf(' ', shared - NARROWEST) + 1 : 0;
  return lines.map(([own, text]) => clip(`${own}${from > 0 ? '…' : ''}${text.slice(from)}`));
}

export const bar = (count: number, most: number, width: number): string =>
  '█'.repeat(Math.ceil(Math.min(1, count / Math.max(1, most)) * width));

const pad = (text: string, width: number) => text + ' '.repeat(width - stringWidth(text));

export type Fact = [label: string, value: string];

/** Labels in one column and their values in the next. */
export function facts(rows: Fact[], indent = ''): string {
  const width = Math.max(...rows.map(([label]) => stringWidth(label)));
  return rows.map(([label, value]) => hang(indent + paint.dim(pad(label, width)) + GAP, value)).join('\n');
}

/** Aligned columns, of which the last wraps. On a screen too narrow for that, each row becomes a list. */
export function table(header: string[], rows: string[][]): string {
  const widths = header
    .slice(0, -1)
    .map((_, column) => [header, ...rows].reduce((most, row) => Math.max(most, stringWidth(row[column] ?? '')), 0));
  const lead = (row: string[]) => widths.map((width, column) => pad(row[column] ?? '', width) + GAP).join('');
  if (stringWidth(lead(header)) + NARROWEST / 2 > screenWidth()) {
    return rows.map((row) => facts(header.map((label, column) => [label, row[column] ?? '']))).join('\n\n');
  }
  return [header.map((label) => paint.dim(label)), ...rows]
    .map((row) => hang(lead(row), row.at(-1) ?? '').trimEnd())
    .join('\n');
}

/** Blocks of text with a blank line between them. Empty ones are left out. */
export const blocks = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n\n');

const DIFF_COLOURS: Record<string, (text: string) => string> = { '+': paint.green, '-': paint.red, '@': paint.cyan };

export const paintBySign = (line: string, sign = line[0] ?? ''): string => DIFF_COLOURS[sign]?.(line) ?? line;
