import { pipeline, Readable } from 'node:stream';
import { parse } from 'csv-parse';
import { parse as parseStrictly } from 'csv-parse/sync';
import { counted } from '../counted.ts';
import { codeOf, UsageError } from '../errors.ts';
import { MAX_MEMORY_BYTES } from '../rules/memory.ts';
import { isColumn } from './record.ts';
import { columnName, type Entry, entriesIn, isTextColumn } from './shapes.ts';

interface Header {
  delimiter: string;
  columns: string[];
  line: number;
}

export const LONGEST_ROW = MAX_MEMORY_BYTES * 4;
const LONGEST_HEADER = 100_000;
/** More than a spreadsheet has. What follows counts as one cell, and so toward the size of its row. */
const MOST_CELLS = 20_000;
/** How database tools write an empty cell. */
const NULL = /^(\\N|NULL)$/;
const TOTAL = /^(grand )?total:?$/i;

const cellsOf = (line: string, delimiter: string) =>
  line.length > LONGEST_HEADER ? [] : line.split(delimiter).map((cell) => columnName(cell.replaceAll('"', '')));
const filled = (columns: string[]) => columns.filter(Boolean).length;
const known = (columns: string[]) => columns.filter((name) => isColumn(name) || isTextColumn(name)).length;

/** The first line that names the text column, with nothing but titles above it. A title may well be "Memory". */
export function findHeader(lines: string[]): Header | undefined {
  const headers = lines.flatMap((text, index) =>
    [',', ';', '\t', '|']
      .map((delimiter) => ({ delimiter, columns: cellsOf(text, delimiter), line: index + 1 }))
      .filter(({ columns }) => columns.some(isTextColumn))
      .sort((a, b) => b.columns.length - a.columns.length)
      .slice(0, 1),
  );
  const [first, ...others] = headers.filter((header) => !mayBeData(header, lines));
  return (first && filled(first.columns) === 1 && others.find(({ columns }) => known(columns) > 1)) || first;
}

/** A row of data can hold the word "memory" too. It has rows as wide above it, where a header has narrower titles. */
function mayBeData({ delimiter, columns, line }: Header, lines: string[]): boolean {
  const above = lines.slice(0, line - 1).map((text) => cellsOf(text, delimiter));
  if (!above.some(filled)) return false;
  const namesContent = columns.includes('content');
  const asWide = above.filter((cells) => filled(cells) >= filled(columns));
  if (asWide.length === 0) return known(columns) < 2 && !namesContent;
  const standsOut = !filled(above.at(-1)!) || (namesContent && known(columns) > 1);
  return !standsOut || known(columns) < filled(columns) || asWide.some(known);
}

/** The rows below a header. */
export async function* readCsv(lines: AsyncIterable<string>, { delimiter, columns, line: headerLine }: Header) {
  const twice = columns.toSorted().find((name, index, sorted) => name && name === sorted[index + 1]);
  if (twice) throw new UsageError(`line ${headerLine}: the header has the column "${twice}" twice. Remove one.`);

  async function* withPlainEndings() {
    for await (const text of lines) {
      if (text.length > LONGEST_ROW)
        throw new UsageError('Nothing was imported: a row is above 4 MB. Split it, or remove it.');
      yield text.replace(/\r\n?$/, '\n');
    }
  }
  const dialect = { delimiter, record_delimiter: '\n', trim: delimiter !== '\t', relax_column_count: true };
  let line = headerLine + 1;
  const parser = parse({
    ...dialect,
    relax_quotes: true,
    max_record_size: LONGEST_ROW,
    ignore_last_delimiters: MOST_CELLS,
    raw: true,
    on_record({ record, raw }: { record: string[]; raw: string }, { lines }: { lines: number }) {
      // A stray quotation mark is harmless within a line. Across lines it would join two rows.
      if (headerLine + lines > line) parseStrictly(raw, dialect);
      const where = `line ${line}`;
      line = headerLine + lines + 1;
      return entriesOf(record, columns, where);
    },
  } as object);
  // A failure ends the parser with its error, which the loop then throws.
  pipeline(Readable.from(withPlainEndings()), parser, () => {});

  try {
    for await (const entries of parser) yield* entries as Entry[];
  } catch (error) {
    if (!/^CSV_|_QUOTE$/.test(codeOf(error))) throw error;
    throw new UsageError(
      `Nothing was imported: from line ${line} on, a quotation mark is misplaced or never closed, or a row is above 4 MB. Put such a cell in quotation marks, and double those inside it.`,
    );
  }
}

function entriesOf(cells: string[], columns: string[], where: string): Entry[] {
  const named = columns.findLastIndex(Boolean) + 1;
  const repeatsHeader = cells.length >= named && cells.every((cell, index) => columnName(cell) === columns[index]);
  if (cells.every((cell) => !cell.trim()) || (repeatsHeader && named > 1)) return [];
  if (cells.length < named || cells.slice(columns.length).some((cell) => cell.trim())) {
    const problem = `it has ${counted(cells.length, 'cell')} where the header has ${columns.length}; quote any cell that holds the delimiter`;
    return [{ where, problem }];
  }
  if (TOTAL.test(cells[columns.findIndex(isTextColumn)] ?? '')) return [{ where, problem: 'it is a row of totals' }];
  const row = columns.map((name, index) => [name, NULL.test(cells[index] ?? '') ? null : cells[index]]);
  return entriesIn(Object.fromEntries(row), where);
}
