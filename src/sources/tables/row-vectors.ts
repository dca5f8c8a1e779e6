import { type RawBuilder, sql } from 'kysely';
import { toSql } from 'pgvector';
import { unique } from '../../collections.ts';
import { dot } from '../../rules/vectors.ts';
import type { Connection } from '../../store/db/connect-server.ts';
import type { SourceVectors, VectorSampler } from '../../store/db/mirror.ts';
import { query, type Store } from '../../store/db/store.ts';
import { readRecords, recordRows } from '../pull.ts';
import { columnOf, nameIn, type Table } from './catalog.ts';
import type { Layout } from './layout.ts';
import { childrenOf, hasKey, isCovered, keySql, rewriteRows, selectRows, vectorIn, withVector } from './rows.ts';

/** Providers differ from call to call in the last digits. */
const SAME_VECTOR = 2e-4;

const parsed = (text: string | null | undefined) => Float32Array.from(text ? JSON.parse(text) : []);
export const asText = (vector: Float32Array): string => toSql(Array.from(vector))!;

/** The vector of row `t` in its binary form. Its type's name says where pgvector is installed. */
export function binaryVector(table: Table, vector: string) {
  const schema = sql.raw(columnOf(table, vector)!.cast.replace(/(vector|halfvec)$/, ''));
  return sql`${schema}vector_send(${sql.id('t', vector)}::${schema}vector)`;
}

function isSame(stored: Float32Array, fresh: Float32Array): boolean {
  const own = dot(fresh, fresh);
  return stored.length === fresh.length && own + dot(stored, stored) - 2 * dot(stored, fresh) <= SAME_VECTOR * own;
}

const hasVector = (layout: Layout, vector: string) =>
  layout.child ? sql`exists (select from ${childrenOf(layout)})` : sql`${sql.id('t', vector)} is not null`;

/** Reads those of the rows with these keys that are memories and have a vector. */
async function readVectorRows(store: Connection, layout: Layout, rows: { key: string }[], lock = false) {
  const keys = rows.map(({ key }) => key);
  const found = await selectRows(store, layout, keys, { withVectors: true, lock });
  return found.filter((row) => typeof layout.read(row) !== 'string' && vectorIn(layout, row) !== undefined);
}

/** `selectKeys` is a query for the keys of the rows to sample, in order of preference. */
function createSampler(
  store: Connection,
  layout: Layout,
  vector: string,
  selectKeys: RawBuilder<unknown>,
): VectorSampler {
  return {
    width: columnOf(layout.child ?? layout.table, vector)!.size,
    async sample(count) {
      const candidates = await query(store)<{ key: string }>`${selectKeys} limit ${count * 4}`;
      return (await readVectorRows(store, layout, candidates))
        .map((row) => ({ content: layout.embeds(row), vector: parsed(vectorIn(layout, row)) }))
        .filter(({ vector }) => dot(vector, vector) > 0)
        .slice(0, count);
    },
  };
}

/** Samples a table that has no mirror. */
export const createTableSampler = (connection: Connection, layout: Layout, vector: string): VectorSampler =>
  createSampler(
    connection,
    layout,
    vector,
    sql`select ${keySql(layout)} as key from ${nameIn(layout.table)} t where ${isCovered(layout)} and ${hasVector(layout, vector)}`,
  );

export function rowVectors(mirror: Store, layout: Layout, vector: string): SourceVectors {
  const { table, child, switchModel } = layout;
  const read = (store: Store, rows: { key: string }[], lock = false) => readVectorRows(store, layout, rows, lock);
  const selectRecentKeys = sql`
    select r.key from cems_rows r join memory_documents d on d.id = r.memory_id
    join ${nameIn(table)} t on ${hasKey(layout, sql`r.key`)} where ${hasVector(layout, vector)}
    order by d.content_bytes > 1000, d.created_at desc, r.key`;

  return {
    ...createSampler(mirror, layout, vector, selectRecentKeys),
    shared: !child,

    async repair(memoryIds, embed) {
      const mirrored = await readRecords(mirror, memoryIds);
      const rows = await read(mirror, mirrored);
      const inputs = unique(rows.map((row) => layout.embeds(row)));
      const fresh = new Map((await embed(inputs)).map((each, index) => [inputs[index], each]));
      const wrong = rows.filter((row) => !isSame(parsed(vectorIn(layout, row)), fresh.get(layout.embeds(row))!));
      if (wrong.length === 0) return;
      const records = new Map(mirrored.map((record) => [record.key, record]));
      await mirror.mirror!.transact(async (transaction) => {
        const standing = (await read(transaction, wrong, true)).filter(
          (row) => row.version === records.get(row.key)!.version && fresh.has(layout.embeds(row)),
        );
        await rewriteRows(
          transaction,
          layout,
          standing.map((row) => [row, withVector(layout, row, asText(fresh.get(layout.embeds(row))!))]),
        );
        const written = await read(transaction, standing);
        await recordRows(
          transaction,
          written.map(({ key, version }) => ({ key, version, memory_id: records.get(key)!.id })),
        );
      });
    },

    switchTo: switchModel && ((target, embed) => switchModel(mirror, target, embed)),
  };
}
