// Any one table, by a mapping of its columns. LangChain's layouts are presets of this.
import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import * as z from 'zod';
import { UsageError } from '../errors.ts';
import { Setback } from '../store/db/mirror.ts';
import { query, type Store } from '../store/db/store.ts';
import { stringIn } from './json-text.ts';
import { type Column, columnOf, hasColumns, isJson, isVector, nameIn, type Table } from './tables/catalog.ts';
import { type Layout, type Path, textIn, timeOf, uuidIn, valuesOf, wallOf, withTextIn } from './tables/layout.ts';

const field = z.string().min(1);

/** A field is a column, or "column.key" for a member of a JSON column. */
export const mappingSchema = z.strictObject({
  table: field,
  id: field,
  text: field,
  vector: field,
  owner: field.optional(),
  /** Left out, every other field is one. */
  walls: z.array(field).optional(),
  created_at: field.optional(),
  updated_at: field.optional(),
  md5: field.optional(),
  sha256: field.optional(),
});

export type Mapping = z.output<typeof mappingSchema>;

/** What text splitters and document loaders leave in the metadata of a chunk. */
const OF_A_CHUNK = /(^|\.)(loc|start_index|page(_number|_label)?|total_pages|chunk(_?(id|index))?|blobType)$/i;
const isText = ({ base }: Column) => ['text', 'varchar', 'citext'].includes(base);
const isTime = (column: Column) => isText(column) || /^(timestamp|date$)/.test(column.base);

/** `origin` says, in messages, where the mapping was given. */
export function mappedLayout(table: Table, mapping: Mapping, origin: string, kind = 'table'): Layout {
  const wrong = (why: string) => new UsageError(`Check ${origin}: ${why}. No row was changed.`);
  function pathOf(
    role: string,
    name: string | undefined,
    suits = (_: Column) => true,
    inJson = true,
  ): Path | undefined {
    if (name === undefined) return undefined;
    const own = columnOf(table, name);
    const holder = inJson && table.columns.find((column) => isJson(column) && name.startsWith(`${column.name}.`));
    if (own && suits(own) && !own.generated) return [name];
    if (!own && holder) return [holder.name, name.slice(holder.name.length + 1)];
    if (own)
      throw wrong(`"${role}" cannot be ${name}, a ${own.generated ? 'generated ' : ''}column of the type ${own.type}`);
    const columns = table.columns.map((column) => column.name).join(', ');
    throw wrong(`"${role}" names ${JSON.stringify(name)}, but ${table.title} has only ${columns}`);
  }
  if (hasColumns(table, 'vmetadata') || hasColumns(table, 'metadata_', 'node_id'))
    throw wrong(`${table.title} is an index of Open WebUI or LlamaIndex, which keep their data elsewhere`);
  pathOf('id', mapping.id, undefined, false);
  pathOf('vector', mapping.vector, isVector, false);
  if (!table.uniques.some((names) => names.length === 1 && names[0] === mapping.id))
    throw wrong(`"id" names ${mapping.id}, which has no unique index`);
  if (mapping.text === mapping.id) throw wrong('"id" and "text" are the same column');
  const text = pathOf('text', mapping.text, isText)!;
  const [created, updated] = (['created_at', 'updated_at'] as const).map((role) => pathOf(role, mapping[role], isTime));
  const hashes = (['md5', 'sha256'] as const).flatMap((algorithm) => {
    const path = pathOf(algorithm, mapping[algorithm], isText);
    return path ? { algorithm, path } : [];
  });
  const walls = mapping.walls && [...mapping.walls, mapping.owner ?? []].flat();
  const named = [
    ...(walls ?? [mapping.owner]).map((name) => pathOf(name === mapping.owner ? 'owner' : 'walls', name)),
    text,
    created,
    updated,
  ];

  const own = [mapping.id, mapping.text, mapping.created_at, mapping.updated_at, mapping.md5, mapping.sha256];
  const isWall = (name: string) =>
    !own.includes(name) && (walls?.some((wall) => name === wall || name.startsWith(`${wall}.`)) ?? true);
  const keywords = table.columns.filter(({ base, generated }) => base === 'tsvector' && !generated);
  const configurations = new Map<Column, Promise<string | undefined>>();

  return {
    kind,
    settings: Object.fromEntries(
      Object.entries(mapping).flatMap(([role, name]) =>
        role === 'table' || !name ? [] : [[`"${role}"`, String(name)]],
      ),
    ),
    table,
    keys: [mapping.id],
    vector: mapping.vector,
    named: named.flatMap((path) => (path?.[1] === undefined ? [] : { path, setting: origin })),

    read(row) {
      const [values, content] = [valuesOf(row, table), textIn(row, text)];
      if (content === undefined) return 'with no text';
      if ([...values.keys()].some((name) => OF_A_CHUNK.test(name))) return 'chunks of documents';
      const owner = values.get(mapping.owner ?? '');
      return {
        text: content,
        id: uuidIn(row.columns[mapping.id]),
        owner: owner === 'null' ? undefined : (stringIn(owner) ?? owner),
        ...wallOf(
          [...values].filter(([name]) => isWall(name)),
          [mapping.owner, 'collection_id'],
        ),
        createdAt: timeOf(textIn(row, created)),
        updatedAt: timeOf(textIn(row, updated)),
      };
    },

    fields: () => ({
      text,
      created,
      updated,
      derived: [...hashes.map(({ path }) => path), ...keywords.map(({ name }): Path => [name])],
    }),

    async derive(row, content, _, transaction) {
      let result = row;
      for (const { algorithm, path } of hashes)
        result = withTextIn(result, path, createHash(algorithm).update(content).digest('hex'));
      for (const column of keywords.filter(({ name }) => row.columns[name] !== null)) {
        if (!configurations.has(column))
          configurations.set(column, findConfiguration(transaction, table, text, column));
        const configuration = await configurations.get(column);
        if (!configuration) throw new Setback('blocked');
        const [made] = await query(transaction)<{ words: string }>`
          select to_tsvector(${configuration}::regconfig, ${content}::text)::text as words`;
        result = withTextIn(result, [column.name], made!.words);
      }
      return result;
    },

    embeds: (row) => textIn(row, text) ?? '',
  };
}

/** The language in which the application makes a column of keywords: the one that gives most of its rows again. */
async function findConfiguration(store: Store, table: Table, [column, key]: Path, { name }: Column) {
  const text = key === undefined ? sql`${sql.id(column)}::text` : sql`${sql.id(column)}->>${key}::text`;
  const [best] = await query(store)<{ name: string }>`
    with sample as (select ${text} as text, ${sql.id(name)} as words from ${nameIn(table)} where length(${text}) < 2000 limit 30)
    select c.oid::regconfig::text as name from pg_ts_config c join sample on to_tsvector(c.oid, text) = words
    group by c.oid, cfgname having count(*) * 2 > (select count(words) from sample)
    order by count(*) desc, cfgname <> 'english', cfgname <> 'simple' limit 1`;
  return best?.name;
}
