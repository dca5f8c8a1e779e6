import { type RawBuilder, sql } from 'kysely';
import { slices } from '../../collections.ts';
import { UsageError } from '../../errors.ts';
import type { PartitionKeys } from '../../rules/partition-keys.ts';
import type { Source } from '../../settings/source.ts';
import type { Connection } from '../../store/db/connect-server.ts';
import { query, type Store, uuids } from '../../store/db/store.ts';
import { decodeVector } from '../../store/vectors/chunks.ts';
import type { Adapter, Found } from '../adapter.ts';
import { parsePartitionKeys } from '../partition-keys.ts';
import { readRecords } from '../pull.ts';
import { nameIn, type Table } from './catalog.ts';
import { type Layout, textIn } from './layout.ts';
import { pushRows } from './push-rows.ts';
import { binaryVector, createTableSampler, rowVectors } from './row-vectors.ts';
import { hasKey, isCovered, keySql, type StoredRow, selectRows, versionSql } from './rows.ts';
import { rowContainsText } from './search-row.ts';

const PAGE_SIZE = 1000;
const TOO_DEEP = 'nested too deep';

/** The adapter for any layout of a table. */
export function tableAdapter(connection: Connection, layout: Layout, source: Source): Adapter {
  const { kind, part, table, child, links, vector } = layout;
  const plainVector = child ? undefined : vector;
  const name = `the ${kind} ${part ? `"${part.name}" of ` : ''}${table.title}`;
  const tables = [table, child ?? [], links?.table ?? []].flat();
  const rows = sql`${nameIn(table)} t where ${isCovered(layout)}`;
  const asFound = (row: StoredRow): Found => ({ key: row.key, version: row.version, entry: entryOf(layout, row) });
  const read = async (store: Pick<Store, 'db'>, keys: string[]) => (await selectRows(store, layout, keys)).map(asFound);

  async function checkFields(): Promise<boolean> {
    const has = async (test: RawBuilder<unknown>) =>
      (await query(connection)`select from ${rows} and ${test} limit 1`).length > 0;
    if (!layout.named?.length) return true;
    if (!(await has(sql`true`))) return false;
    for (const {
      path: [column, key],
      setting,
    } of layout.named) {
      if (await has(sql`${sql.id('t', column)}->${key}::text is not null`)) continue;
      throw new UsageError(
        `Check ${setting}: no row of ${name} has the key "${key}" at the top of ${column}. No row was changed.`,
      );
    }
    return true;
  }

  return {
    name,
    place: JSON.stringify([source.kind, table.schema, table.name, part?.name ?? []].flat()),
    shape: {
      ...Object.fromEntries([table, child ?? []].flat().flatMap(columnTypesOf)),
      ...layout.settings,
    },

    async checkAccess() {
      checkRights(name, tables, 'grantToWrite');
      const others = table.dependents.filter((title) => title !== child?.title);
      if (others.length > 0) {
        throw new UsageError(
          `cems cannot maintain ${name}: a foreign key of ${others.join(', ')} points to its rows, and to retire one would take or strand rows that cems cannot put back. "cems audit" still works.`,
        );
      }
    },

    checkFields,

    async differences(mirror) {
      const found = await query(mirror)<{ key: string; gone: boolean }>`
        select key, own.version is null as gone
        from (select ${keySql(layout)} as key, ${versionSql(layout)} as version from ${rows}) own
        full join cems_rows mirrored using (key) where own.version is distinct from mirrored.version`;
      const those = (gone: boolean) => found.flatMap((row) => (row.gone === gone ? row.key : []));
      return { gone: those(true), changed: those(false) };
    },

    read,
    pageSize: PAGE_SIZE,

    async readPartitionKeys(mirror, memoryIds) {
      const keysById = new Map<string, PartitionKeys>();
      for (const page of slices(memoryIds, PAGE_SIZE)) {
        const idsByKey = new Map((await readRecords(mirror, page)).map(({ key, id }) => [key, id]));
        for (const { key, entry } of await read(mirror, [...idsByKey.keys()]))
          if (typeof entry !== 'string' && entry.wall) keysById.set(idsByKey.get(key)!, parsePartitionKeys(entry.wall));
      }
      return keysById;
    },

    async findInMetadata(keys, text) {
      return (await selectRows(connection, layout, keys)).flatMap((row) => {
        const entry = entryOf(layout, row);
        return typeof entry !== 'string' && !entry.text.includes(text) && rowContainsText(layout, row, text)
          ? row.key
          : [];
      });
    },

    // A row that has changed since it was read gets no chunk, and the next pull reads it again.
    copyVectors: !plainVector
      ? undefined
      : (transaction, ids) => query(transaction)`
          insert into memory_chunks (document_id, seq, pos, content, bytes, created_at, embedding)
          select d.id, 0, 0, d.content, d.content_bytes, d.updated_at, ${sql.id('t', plainVector)}
          from cems_rows r join memory_documents d on d.id = r.memory_id join ${nameIn(table)} t on ${hasKey(layout, sql`r.key`)}
          where r.memory_id = any(${uuids(ids)}) and ${versionSql(layout)} = r.version and ${sql.id('t', plainVector)} is not null`,

    push: (transaction, effects, vectors) => pushRows(transaction, layout, effects, vectors),

    vectors: vector === undefined ? undefined : (mirror) => rowVectors(mirror, layout, vector),

    survey: {
      hasVectors: plainVector !== undefined,
      vectors: vector === undefined ? undefined : createTableSampler(connection, layout, vector),
      async keys() {
        checkRights(name, [table, child ?? []].flat(), 'grantToRead');
        await checkFields();
        const found = await query(connection)<{ key: string }>`select ${keySql(layout)} as key from ${rows}`;
        return found.map(({ key }) => key);
      },
      async read(wanted) {
        const extra = plainVector === undefined ? undefined : binaryVector(table, plainVector);
        const found = await selectRows(connection, layout, wanted, { extra });
        return found.map((row) => {
          const seen = asFound(row);
          if (typeof seen.entry === 'string') return { ...seen, text: textOf(layout, row, seen.entry) };
          return { ...seen, vector: row.extra ? decodeVector(row.extra) : undefined };
        });
      },
    },
  };
}

const columnTypesOf = ({ name, columns }: Table) =>
  columns.map((column) => [`the column ${name}.${column.name}`, column.base + (column.size ? `(${column.size})` : '')]);

function entryOf(layout: Layout, row: StoredRow): Found['entry'] {
  try {
    return layout.read(row);
  } catch (error) {
    if (error instanceof RangeError) return TOO_DEEP;
    throw error;
  }
}

/** Where a row has no text to tell from the rest, all of its values stand in. */
function textOf(layout: Layout, row: StoredRow, whyLeftAlone: string): string {
  const text = whyLeftAlone === TOO_DEEP ? undefined : textIn(row, layout.fields(row).text);
  return text ?? Object.values(row.columns).join('\n');
}

function checkRights(name: string, tables: Table[], grant: 'grantToRead' | 'grantToWrite'): void {
  const grants = tables.flatMap((table) => table[grant] ?? []);
  if (grants.length > 0) {
    const isReadable = grant === 'grantToWrite' && !tables[0]!.grantToRead;
    throw new UsageError(
      `This role may not ${isReadable ? 'change' : 'read'} ${name}. Run ${grants.join(' ')}${isReadable ? ' "cems audit" needs only the right to read.' : ''}`,
    );
  }
  const filtered = tables.find((table) => table.filtered);
  if (!filtered) return;
  throw new UsageError(
    `Row-level security may hide rows of ${filtered.title} from this role, and cems would take them for deleted. Give the role BYPASSRLS, or a policy with USING (true).`,
  );
}
