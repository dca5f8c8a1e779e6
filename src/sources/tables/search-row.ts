import type { Table } from './catalog.ts';
import type { Columns, Layout, Row } from './layout.ts';

/** An id, a digest or a timestamp. A short number can occur in one by chance. */
const GENERATED_VALUE = /^(?:[\da-f-]{32,}$|\d{4}-\d\d-\d\d[T ]\d\d:)/i;

function listStrings(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(listStrings) : [];
}

const listColumnStrings = (table: Table, values: Columns): string[] =>
  table.columns.flatMap(({ name, base }) => {
    const value = values[name];
    return value && /^jsonb?$/.test(base) ? listStrings(JSON.parse(value)) : (value ?? []);
  });

/** Whether a column of `row` or of its child rows, or a string in their JSON, contains `text`. */
export function rowContainsText({ table, child }: Layout, row: Row, text: string): boolean {
  const values = [
    ...listColumnStrings(table, row.columns),
    ...row.children.flatMap((columns) => listColumnStrings(child!, columns)),
  ];
  return values.some((value) => value.includes(text) && !GENERATED_VALUE.test(value));
}
