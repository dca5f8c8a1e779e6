import { readFileSync } from 'node:fs';
import { codeOf, messageOf, UsageError } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import { spelt } from '../settings/source.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { MissingSource } from './adapter.ts';
import { langChainLayout, langChainStores } from './langchain.ts';
import { langGraphLayout, langGraphTables } from './langgraph.ts';
import { type Mapping, mappedLayout, mappingSchema } from './mapping.ts';
import { mem0Layout, mem0Tables } from './mem0/mem0.ts';
import { type Catalog, isNamed, readCatalog, type Table } from './tables/catalog.ts';
import type { Layout } from './tables/layout.ts';

interface Candidate {
  kind: string;
  table: Table;
  collection?: string;
  /** It is found only by its name. */
  isWhole?: boolean;
  layout(owner?: string): Layout;
}

function candidatesIn(catalog: Catalog): Candidate[] {
  return [
    ...mem0Tables(catalog).map((table) => ({ kind: 'mem0', table, layout: () => mem0Layout(catalog, table) })),
    ...langGraphTables(catalog).map((table) => ({
      kind: 'langgraph',
      table,
      layout: () => langGraphLayout(catalog, table),
    })),
    ...langChainStores(catalog).map((found) => ({
      kind: 'langchain',
      ...found,
      layout: (owner?: string) => langChainLayout(catalog, found.table, found.collection, owner),
    })),
  ];
}

const answersTo = ({ table, collection }: Candidate, name: string) =>
  collection ? [collection, `${table.title}/${collection}`].includes(name) : isNamed(table, name);

/** The shortest value of CEMS_SOURCE that names a candidate and no other. */
function settingFor(candidate: Candidate, all: Candidate[]): string {
  const { kind, table, collection } = candidate;
  const others = all.filter((other) => other !== candidate && other.kind === kind);
  if (others.length === 0 && kind !== 'langchain') return kind;
  const short = collection ?? table.name;
  const long = collection ? `${table.title}/${collection}` : table.title;
  return `${kind}:${others.some((other) => answersTo(other, short)) ? long : short}`;
}

const MOST_NAMED = 8;

function choices(some: Candidate[], all: Candidate[]): string {
  const settings = some.filter(({ isWhole }) => !isWhole).map((each) => `CEMS_SOURCE=${settingFor(each, all)}`);
  return settings.slice(0, MOST_NAMED).join(' or ') + (settings.length > MOST_NAMED ? ', among others' : '');
}

/** The settings that would make cems work on the known layouts in a database. Empty if it has none. */
export async function knownSources(connection: Connection): Promise<string> {
  const all = candidatesIn(await readCatalog(connection));
  return choices(all, all);
}

/** For a database without CEMS memories. */
export async function sourceInstead(connection: Connection): Promise<Error | undefined> {
  const known = await knownSources(connection);
  return known
    ? new UsageError(`There are no CEMS memories in ${connection.name}, but another application's. Set ${known}.`)
    : undefined;
}

export function findLayout(catalog: Catalog, { CEMS_SOURCE: source, CEMS_SOURCE_OWNER: owner }: Settings): Layout {
  const { kind, name } = source!;
  if (kind === 'table') return findMapped(catalog, name!);
  const all = candidatesIn(catalog);
  const found = all.filter((each) => each.kind === kind && (name ? answersTo(each, name) : !each.isWhole));
  if (found.length === 1) return found[0]!.layout(owner);
  if (found.length > 1)
    throw new UsageError(`More than one table answers to ${spelt(source!)}. Set ${choices(found, all)}.`);
  const known = choices(all, all);
  const remedy = known
    ? `Set ${known}.`
    : 'Check CEMS_DATABASE_URL, or describe the table in a mapping (docs/work-in-place.md).';
  throw missing(`No table here has the layout of ${spelt(source!)}. ${remedy}`, catalog, kind, name);
}

/** What a mirror's place says, with its table if that is still there. */
function readPlace({ tables }: Catalog, place: string) {
  const [madeAs, schema, table, part] = JSON.parse(place) as string[];
  return { madeAs, schema, table, part, found: tables.find((each) => each.schema === schema && each.name === table) };
}

/** A table that is still there in another shape is not missing. */
function missing(message: string, catalog: Catalog, kind: string, name: string | undefined) {
  return new MissingSource(message, (place) => {
    const { madeAs, schema, table, part, found } = readPlace(catalog, place);
    const names = part ? [part, `${schema}.${table}/${part}`] : [table, `${schema}.${table}`];
    return madeAs === kind && (!found || Boolean(part)) && (name === undefined || names.includes(name));
  });
}

/** Whether the table or collection of a mirror is no more. Collections that this role cannot read may be there. */
export function hasGone(catalog: Catalog, place: string): boolean {
  const { part, found } = readPlace(catalog, place);
  return !found || (part !== undefined && catalog.collections.get(found.title)?.includes(part) === false);
}

function findMapped(catalog: Catalog, path: string): Layout {
  const mapping = readMapping(path);
  const found = catalog.tables.filter((table) => isNamed(table, mapping.table));
  if (found.length === 1) return mappedLayout(found[0]!, mapping, `the mapping ${path}`);
  const known = (found.length > 0 ? found : catalog.tables).slice(0, MOST_NAMED).map(({ title }) => title);
  const why = found.length > 0 ? 'more than one table is' : 'no table with a vector column is';
  const message = `Check the mapping ${path}: ${why} named ${JSON.stringify(mapping.table)}. Tables: ${known.join(', ') || 'none'}.`;
  throw found.length > 0 ? new UsageError(message) : missing(message, catalog, 'table', mapping.table);
}

function readMapping(path: string): Mapping {
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    const why = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new UsageError(
      `Cannot read the mapping ${path}: ${why}. It must be a JSON file in UTF-8 (docs/work-in-place.md).`,
    );
  }
  const { data, error } = mappingSchema.safeParse(value);
  if (data) return data;
  const problems = error.issues.map(({ path: at, message }) => [...at, message].join(': '));
  const keys = Object.keys(mappingSchema.shape).join(', ');
  throw new UsageError(`Check the mapping ${path}: ${problems.join('; ')}. Its keys are ${keys}.`);
}
