// Reads and writes an application's rows. Names are always quoted, and types are as PostgreSQL spelt them.

import { type RawBuilder, sql } from 'kysely';
import { Setback } from '../../store/db/mirror.ts';
import { json, query, type Store } from '../../store/db/store.ts';
import { type Column, columnOf, isVector, nameIn, type Table } from './catalog.ts';
import type { Columns, Layout, Row } from './layout.ts';

type Keyed = Pick<Layout, 'table' | 'keys'>;
type Handle = Pick<Store, 'db'>;

export const stored = ({ columns }: Table): Column[] => columns.filter(({ generated }) => !generated);
const cast = (text: RawBuilder<unknown>, column: Column) => sql`(${text})${sql.raw(`::${column.cast} `)}`;
const keysIn = (alias: string, keys: string[]) => sql.join(keys.map((key) => sql.id(alias, key)));

/** One text for the key of row `t`. */
export const keySql = ({ keys }: Keyed) =>
  keys.length === 1
    ? sql`${keysIn('t', keys)}::text`
    : sql`to_json(array[${sql.join(keys.map((key) => sql`${sql.id('t', key)}::text`))}])::text`;

export const keyOf = ({ keys }: Keyed, { columns }: Pick<Row, 'columns'>): string =>
  keys.length === 1 ? columns[keys[0]!]! : JSON.stringify(keys.map((key) => columns[key]));

/** True of row `t` if it has this key, in a form that an index serves. */
export function hasKey({ table, keys }: Keyed, key: RawBuilder<unknown>) {
  const part = (index: number) => (keys.length === 1 ? key : sql`${key}::json->>${sql.lit(index)}`);
  return sql`(${keysIn('t', keys)}) = (${sql.join(keys.map((name, index) => cast(part(index), columnOf(table, name)!)))})`;
}

export const childrenOf = ({ child, keys }: Layout) =>
  sql`${nameIn(child!)} c where (${keysIn('c', keys)}) = (${keysIn('t', keys)})`;

export function versionSql(layout: Layout) {
  const children = layout.child && sql`(select string_agg(c.xmin::text, ',') from ${childrenOf(layout)})`;
  return sql`concat_ws(' ', ${sql.join([sql`t.xmin`, children ?? [], layout.version ?? []].flat())})`;
}

/** True of the rows `t` that a layout covers. */
export const isCovered = ({ keys, part }: Layout) =>
  sql`(${keysIn('t', keys)}) is not null and ${part?.where ?? sql`true`}`;

function valuesSql(alias: string, table: Table, withVectors: boolean) {
  const values = stored(table).map((column) => {
    const value = sql.id(alias, column.name);
    if (isVector(column) && !withVectors) return sql`null`;
    // As ISO 8601, whatever the server's DateStyle.
    return /^(timestamp|date$)/.test(column.base) ? sql`to_json(${value}) #>> '{}'` : sql`${value}::text`;
  });
  return sql`to_json(array[${sql.join(values)}]::text[])`;
}

const columnsOf = (table: Table, values: (string | null)[]): Columns =>
  Object.fromEntries(stored(table).map(({ name }, index) => [name, values[index] ?? null]));

export interface StoredRow extends Row {
  key: string;
  version: string;
  extra?: Buffer | null;
}

interface Selection {
  withVectors?: boolean;
  lock?: boolean;
  extra?: RawBuilder<unknown>;
}

export async function selectRows(store: Handle, layout: Layout, keys: string[], options: Selection = {}) {
  if (keys.length === 0) return [];
  const { table, child } = layout;
  const { withVectors = false, lock, extra = sql`null` } = options;
  type Selected = Omit<StoredRow, keyof Row> & { values: (string | null)[]; children: (string | null)[][] | null };
  const rows = await query(store)<Selected>`
    select wanted as key, ${versionSql(layout)} as version, ${valuesSql('t', table, withVectors)} as values, ${extra} as extra,
      ${child ? sql`(select json_agg(${valuesSql('c', child, withVectors)}) from ${childrenOf(layout)})` : sql`null`} as children
    from unnest(${keys}::text[]) wanted join ${nameIn(table)} t on ${hasKey(layout, sql`wanted`)}
    where ${isCovered(layout)} order by 1 ${lock ? sql`for update of t` : sql``}`;
  return rows.map(
    ({ values, children, ...rest }): StoredRow => ({
      ...rest,
      columns: columnsOf(table, values),
      children: (children ?? []).map((each) => columnsOf(child!, each)),
    }),
  );
}

const given = (rows: Columns[]) => sql`jsonb_array_elements(${json(rows)}) given`;
const valueIn = (column: Column) => cast(sql`given->>${column.name}::text`, column);

export async function insertRows(store: Handle, table: Table, rows: Columns[]): Promise<void> {
  if (rows.length === 0) return;
  await query(store)`
    insert into ${nameIn(table)} (${sql.join(stored(table).map(({ name }) => sql.id(name)))}) overriding system value
    select ${sql.join(stored(table).map(valueIn))} from ${given(rows)}`;
}

/** Writes the columns that `names` lists. */
export async function updateRows(store: Handle, { table, keys }: Keyed, rows: Columns[], names: string[]) {
  if (rows.length === 0) return;
  const givenFor = (name: string) => valueIn(columnOf(table, name)!);
  const updated = await query(store)`
    update ${nameIn(table)} t set ${sql.join(names.map((name) => sql`${sql.id(name)} = ${givenFor(name)}`))}
    from ${given(rows)} where (${keysIn('t', keys)}) = (${sql.join(keys.map(givenFor))}) returning 1`;
  if (updated.length < rows.length) throw new Setback('blocked');
}

export async function deleteRows(store: Handle, keyed: Keyed, keys: string[]): Promise<void> {
  if (keys.length === 0) return;
  const deleted = await query(store)`
    delete from ${nameIn(keyed.table)} t using unnest(${keys}::text[]) wanted where ${hasKey(keyed, sql`wanted`)} returning 1`;
  // A trigger of the application's may keep a row.
  if (deleted.length < keys.length) throw new Setback('blocked');
}

/** A row's vector as text, if it has one. */
export const vectorIn = ({ child, vector }: Layout, row: Row) =>
  vector && (child ? row.children[0] : row.columns)?.[vector];

export function withVector<R extends Row>({ child, vector }: Layout, row: R, text: string | null): R {
  if (!child) return { ...row, columns: { ...row.columns, [vector!]: text } };
  return { ...row, children: row.children.map((columns) => ({ ...columns, [vector!]: text })) };
}

/** Writes what differs between each row and what it is to become. */
export async function rewriteRows(store: Handle, layout: Layout, pairs: [from: Row, to: Row][]): Promise<void> {
  const { table, child, keys } = layout;
  const update = (into: Table, all: [Columns | undefined, Columns | undefined][]) => {
    const differs = (name: string) => all.some(([from, to]) => from?.[name] !== to?.[name]);
    const names = stored(into).flatMap(({ name }) => (differs(name) ? name : []));
    const rows = all.flatMap(([from, to]) => (names.some((name) => from?.[name] !== to?.[name]) ? [to!] : []));
    return updateRows(store, { table: into, keys }, rows, names);
  };
  await update(
    table,
    pairs.map(([from, to]) => [from.columns, to.columns]),
  );
  if (child)
    await update(
      child,
      pairs.map(([from, to]) => [from.children[0], to.children[0]]),
    );
}
