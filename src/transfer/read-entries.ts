import { UsageError } from '../errors.ts';
import { hasMarkdownName } from '../sources/files/format.ts';
import { findHeader, LONGEST_ROW, readCsv } from './read-csv.ts';
import { opensJson, readJson } from './read-json.ts';
import { decodeText, splitLines } from './read-lines.ts';
import type { Entry } from './shapes.ts';

const LINES_BEFORE_HEADER = 100;
const LINES_WITH_EMPTY = 1000;

export interface Hints {
  name?: string;
  format?: 'markdown' | 'lines';
  onNote?(note: string): void;
}

/** The first lines tell the format, since JSON Lines is often called `.json`. A name counts only where they do not. */
export async function* readEntries(
  bytes: AsyncIterable<Uint8Array>,
  { name = '', format, onNote }: Hints = {},
): AsyncGenerator<Entry> {
  const rest = splitLines(decodeText(bytes));
  const head: string[] = [];
  const filled: string[] = [];
  const wantsMore = () =>
    opensJson(filled[0])
      ? filled.length < 2
      : filled.length < LINES_BEFORE_HEADER && (head.at(-1)?.length ?? 0) <= LONGEST_ROW;
  while (wantsMore() && head.length < LINES_WITH_EMPTY) {
    const { value: line, done } = await rest.next();
    if (done) break;
    head.push(line);
    if (line.trim()) filled.push(line);
  }
  async function* linesFrom(start: number) {
    yield* head.slice(start);
    yield* rest;
  }

  const header = opensJson(filled[0]) ? undefined : findHeader(head);
  const isNamedMarkdown = hasMarkdownName(name) && !filled[0]?.trimStart().startsWith('{');
  const notes =
    format ?? (isNamedMarkdown ? 'markdown' : header || opensJson(filled[0]) ? undefined : formatOfNotes(name, filled));
  if (notes && filled.length > 0) {
    if (notes === 'lines' && !format)
      onNote?.('The file is neither JSON nor a table, so each line is taken for a memory.');
    const { readMarkdown, readPlainLines } = await import('./read-notes.ts');
    yield* notes === 'markdown' ? readMarkdown(linesFrom(0), onNote) : readPlainLines(linesFrom(0));
  } else if (header) yield* readCsv(linesFrom(header.line), header);
  else if (filled.some(opensJson)) yield* readJson(linesFrom(0), filled);
  else if (filled.length === 0 && head.length < LINES_WITH_EMPTY)
    throw new UsageError('The file is empty. Check that the export which made it succeeded.');
  else
    throw new UsageError(
      'The file is not JSON, and has no header with a "content" column. Name the column of the texts "content" or "text", in the first row, or pass --format lines to take each line for a memory.',
    );
}

/** A table or JSON that has lost its first line must be refused, and not come in as lines of text. */
function formatOfNotes(name: string, lines: string[]): Hints['format'] {
  if (/\.(?!txt$)\w+$/i.test(name) || lines.some((line) => /^\s*\{\s*"/.test(line))) return undefined;
  const isItem = (line: string) => /^\s*([-*+]|\d+[.)]) /.test(line);
  const items = lines.filter(isItem).length;
  if (items * 2 > lines.length || (items > 0 && lines.some((line) => /^#+ /.test(line)))) return 'markdown';
  const isTable = [/,(?! )/, /;(?! )/, /\t/, /\|/].some(
    (delimiter) => lines.filter((line) => delimiter.test(line)).length * 2 > lines.length,
  );
  return isTable || /^\s*<|\0/.test(lines[0] ?? '') ? undefined : 'lines';
}
