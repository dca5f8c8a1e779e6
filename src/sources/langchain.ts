import { sql } from 'kysely';
import { type Mapping, mappedLayout } from './mapping.ts';
import {
  type Catalog,
  collectionsOf,
  columnOf,
  hasColumns,
  isJson,
  isVector,
  nameIn,
  type Table,
} from './tables/catalog.ts';
import type { Layout } from './tables/layout.ts';

const PRESETS = [
  // Python's PGVector, then its PGVectorStore, then JavaScript's and n8n's.
  { id: 'id', text: 'document', metadata: 'cmetadata' },
  { id: 'langchain_id', text: 'content', metadata: 'langchain_metadata' },
  { id: 'id', text: 'text', metadata: 'metadata' },
];

function presetOf(table: Table) {
  const hasVectors = table.columns.some((column) => column.name === 'embedding' && isVector(column));
  const fits = ({ id, text, metadata }: (typeof PRESETS)[number]) =>
    hasColumns(table, id, text) &&
    (id === 'langchain_id' ||
      (table.columns.some((column) => column.name === metadata && isJson(column)) &&
        (text === 'document' || columnOf(table, id)!.base === 'uuid')));
  return hasVectors ? PRESETS.find(fits) : undefined;
}

/** Each collection, and each table that has none. A table with collections can be named as a whole too. */
export function langChainStores(catalog: Catalog): { table: Table; collection?: string; isWhole?: boolean }[] {
  return catalog.tables.filter(presetOf).flatMap((table) => {
    const collections = catalog.collections.get(table.title) ?? [];
    return [...collections.map((collection) => ({ table, collection })), { table, isWhole: collections.length > 0 }];
  });
}

export function langChainLayout(catalog: Catalog, table: Table, collection?: string, owner?: string): Layout {
  const { id, text, metadata } = presetOf(table)!;
  const mapping: Mapping = {
    ...{ table: table.title, id, text, vector: 'embedding' },
    owner: owner && (columnOf(table, owner) ? owner : `${metadata}.${owner}`),
  };
  const layout = mappedLayout(table, mapping, 'CEMS_SOURCE_OWNER', `LangChain ${collection ? 'collection' : 'table'}`);
  if (!collection) return layout;
  const where = sql`t.collection_id in (select uuid from ${nameIn(collectionsOf(catalog, table)!)} where name = ${collection})`;
  return { ...layout, part: { name: collection, where } };
}
