import { CompiledQuery } from 'kysely';
import { inject, onTestFinished, vi } from 'vitest';
import * as embedded from '../../src/store/db/connect-embedded.ts';
import { openStore } from '../../src/store/db/open-store.ts';
import { createDatabase } from './database.ts';
import { settingsFrom } from './settings.ts';

const { connectEmbedded } = embedded;
const CATALOGS = ['pg_class', 'pg_attribute', 'pg_depend', 'pg_default_acl', 'pg_statistic'];

/** The stores that this worker's earlier suites have handed back, by shape. */
const spare = new Map();

/** Opening a store costs as much as several tests, so suites use one in turn. */
export async function borrowStore(shape) {
  const store = spare.get(shape) ?? (await createTestStore(shape));
  spare.delete(shape);
  return store;
}

/** A copy of one of the template databases, opened on demand, that can be reset between tests. */
async function createTestStore(shape) {
  const database = await createDatabase(inject('templates')[shape]);
  const settings = settingsFrom(database.env);
  let opened, loan;

  const open = () => (opened ??= openStore(settings));
  const query = async (text, ...values) => (await (await open()).db.executeQuery(CompiledQuery.raw(text, values))).rows;

  async function close() {
    loan?.mockRestore();
    await (await opened)?.close();
    opened = undefined;
  }

  /** Until the test ends or closes the store, code in this process that connects to it shares this real connection. */
  async function lend() {
    const lent = { ...(await open()), close: async () => {} };
    loan = vi
      .spyOn(embedded, 'connectEmbedded')
      .mockImplementation(async (folder, ...rest) =>
        folder === database.name ? lent : connectEmbedded(folder, ...rest),
      );
    onTestFinished(() => loan.mockRestore());
  }

  /** The rows of every table whose name matches, as JSON text by table name. */
  async function dump(pattern = '%') {
    const tables = await query(
      `select tablename from pg_tables where schemaname = 'public' and tablename like $1`,
      pattern,
    );
    const contents = {};
    for (const { tablename } of tables) {
      const [{ rows }] = await query(
        `select coalesce(json_agg(t order by t::text), '[]')::text as rows from ${tablename} t`,
      );
      contents[tablename] = rows;
    }
    return contents;
  }

  const initial = Object.entries(await dump());
  const tables = initial.map(([table]) => table);
  const refill = ([table, rows]) =>
    rows === '[]'
      ? ''
      : `insert into ${table} select * from json_populate_recordset(null::${table}, $rows$${rows}$rows$);`;
  const script = [...tables.map((table) => `delete from ${table};`), ...initial.map(refill)].join('');

  /** Many times quicker than `truncate`, which makes new files for every table and index. */
  async function reset() {
    await query(`do $$ begin set local session_replication_role = replica; ${script} end $$`);
    // So that the order of new rows in a table's file does not depend on the test before.
    const used = await query('select name from unnest($1::text[]) name where pg_relation_size(name) > 0', tables);
    await query(`vacuum ${used.map(({ name }) => name)}`);
  }

  /** Differs after any change of the schema, and once the planner has statistics. */
  const catalogVersion = async () =>
    (
      await query(
        `select concat_ws(' ', ${CATALOGS.map((name) => `(select sum(xmin::text::bigint) from ${name})`)}) as version`,
      )
    )[0].version;
  const asCreated = await catalogVersion();

  async function handBack() {
    if (!spare.has(shape) && (await catalogVersion()) === asCreated) spare.set(shape, store);
    else await close().then(database.drop);
  }

  const store = { env: database.env, open, lend, query, dump, reset, close, handBack };
  return store;
}
