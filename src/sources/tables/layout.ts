import type { RawBuilder } from 'kysely';
import { isPin } from '../../rules/protection.ts';
import type { Store } from '../../store/db/store.ts';
import type { Entry } from '../adapter.ts';
import { membersOf, rawAt, stringIn, withRaw } from '../json-text.ts';
import { isJson, isVector, type Table } from './catalog.ts';

/** Each column as text, which PostgreSQL casts back exactly. */
export type Columns = Record<string, string | null>;

export interface Row {
  columns: Columns;
  /** Its rows in the layout's `child` table. */
  children: Columns[];
}

/** A column, and then the way to a value inside its JSON. */
export type Path = [column: string, ...keys: string[]];

/** Where a row has what cems reads and writes. */
export interface Fields {
  text: Path;
  created?: Path;
  updated?: Path;
  /** What follows from the text, such as its hash. */
  derived?: Path[];
}

/** How an application lays its memories out in a table. The rest is the same for every table. */
export interface Layout {
  /** For messages: "mem0 table". */
  kind: string;
  /** Which part of the table it covers, if not all. */
  part?: { name: string; where: RawBuilder<unknown> };
  /** What else decides how rows are read. */
  settings?: Record<string, string>;
  table: Table;
  keys: string[];
  /** Holds the vectors, under the same keys. Its vectors are not those of the plain texts. */
  child?: Table;
  /** The column, if there are vectors at all. */
  vector?: string;
  /** Anything but a write that can change how the row `t` is read. */
  version?: RawBuilder<unknown>;
  /** A trigger would move a date, so a row is deleted and inserted rather than updated. */
  replacesRows?: boolean;
  /** Keys inside JSON that a person has named. One that no row has is taken for a mistake. */
  named?: { path: Path; setting: string }[];
  read(row: Row): Entry | string;
  fields(row: Row): Fields;
  /** Brings what follows from the text up to date. `whole`: the new text states the row's and all of its other `sources`. */
  derive(row: Row, text: string, from: { sources: Row[]; whole: boolean }, transaction: Store): Row | Promise<Row>;
  /** What the application embeds for a row. */
  embeds(row: Row): string;
  /** Other rows that name these. */
  links?: Links;
  switchModel?: SwitchModel;
}

export interface Move {
  key: string;
  /** For a row that is retired: the row that takes its place. */
  heir?: string;
  /** For one that stays, but may have lost words: its new text. */
  text?: string;
  /** For one that comes back, or gets back a text: what `follow` gave for it, and the other rows of the same change. */
  back?: { saved: unknown; staleVectors: boolean; beside: string[] };
}

export interface Links {
  table: Table;
  /** Gives, by key, what an undo will need. */
  follow(transaction: Store, moves: Move[], vectorFor: (input: string) => string): Promise<Map<string, unknown>>;
}

export type SwitchModel = (
  mirror: Store,
  target: { model: string; width: number },
  embed: (inputs: string[]) => Promise<Float32Array[]>,
) => Promise<number>;

/** The value at a path: a column's text, or JSON as it is written. */
export function rawIn({ columns }: Row, [column, ...keys]: Path): string | null | undefined {
  const value = columns[column];
  return keys.length === 0 || !value ? value : rawAt(value, keys);
}

export function withRawIn(row: Row, [column, ...keys]: Path, raw: string | null | undefined): Row {
  const value = keys.length === 0 ? (raw ?? null) : withRaw(row.columns[column]!, keys, raw ?? undefined);
  return { ...row, columns: { ...row.columns, [column]: value } };
}

export const textIn = (row: Row, path: Path | undefined): string | undefined =>
  (path && (path.length > 1 ? stringIn(rawIn(row, path) ?? undefined) : rawIn(row, path))) ?? undefined;

export const withTextIn = (row: Row, path: Path, text: string): Row =>
  withRawIn(row, path, path.length > 1 ? JSON.stringify(text) : text);

/** From ISO 8601. A time without a zone is taken to be in UTC. */
export function timeOf(text: string | undefined): number | undefined {
  if (!text || !/^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  const time = Date.parse(text.replace(/(?<=[T ]\d\d:\d\d(:[\d.]+)?)$/, 'Z'));
  return time > 0 && time < Date.UTC(9000) ? time : undefined;
}

export const uuidIn = (text: string | null | undefined) =>
  text?.match(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i)?.[0].toLowerCase();

/** Every value of a row as JSON: a column under its name, and a member of a JSON column under "column.name". */
export function valuesOf({ columns }: Row, table: Table): Map<string, string> {
  const values = new Map<string, string>();
  for (const column of table.columns) {
    const value = columns[column.name];
    if (value == null || column.generated || isVector(column) || column.base === 'tsvector') continue;
    const members = isJson(column) ? membersOf(value) : undefined;
    if (!members) values.set(column.name, isJson(column) ? value : JSON.stringify(value));
    for (const [name, raw] of members ?? []) values.set(`${column.name}.${name}`, raw);
  }
  return values;
}

const LONGEST_PROJECT = 200;

/** Applications filter by any value, so two memories are together only if they agree in all of these. */
export function wallOf(values: Iterable<[string, string]>, unshown: (string | undefined)[] = []) {
  const sorted = [...values].filter(([, raw]) => raw !== 'null').sort(([a], [b]) => (a < b ? -1 : 1));
  const named = sorted.map(([name, raw]) => ({ name, key: name.replace(/^[^.]*\./, ''), value: stringIn(raw) ?? raw }));
  const shown = named.filter(({ name }) => !unshown.includes(name)).map(({ key, value }) => `${key}=${value}`);
  const marks = named.filter(({ key }) => /^(is_?)?pinned$|^tags$/i.test(key));
  return {
    wall: JSON.stringify(sorted),
    project: [...shown.join(' ').slice(0, 2 * LONGEST_PROJECT)].slice(0, LONGEST_PROJECT).join('') || undefined,
    category: named.find(({ key }) => key === 'category')?.value,
    pinned: marks.some(({ key, value }) => isPin(key === 'tags' ? value.replace(/["[\]{}]/g, ',') : `pinned=${value}`)),
  };
}
