import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'kysely';
import { CemsError, messageOf } from '../../errors.ts';
import { refreshStatistics } from '../memories/imports.ts';
import { query, readFacts, type Store } from './store.ts';

/**
 * Takes destroyed text out of the embedded store's files. The transaction that destroyed it set `scrub_due`, which is
 * cleared last, and every step can be repeated: after a kill, the next command starts over.
 */
export async function scrub(store: Store, dataDir: string): Promise<void> {
  if (!(await readFacts(store)).scrub_due) return;
  await rewriteFiles(store, dataDir).catch((cause) => {
    const remedy = 'Make room for a second copy of the store, and run any cems command.';
    throw new CemsError(`Destroyed text is still in the files of the ${store.name}: ${messageOf(cause)}. ${remedy}`);
  });
  await store.db.updateTable('cems_store').set({ scrub_due: false }).execute();
}

async function rewriteFiles(store: Store, dataDir: string): Promise<void> {
  const [run, schema] = [query(store), store.schema ?? 'public'];
  const remove = (files: { path: string }[]) =>
    Promise.all(files.map(({ path }) => rm(join(dataDir, path), { recursive: true, force: true })));

  // Statistics quote sample values, and ANALYZE keeps those of a table that has become empty.
  await run`delete from pg_statistic where starelid in (select oid from pg_class where relnamespace = to_regnamespace(${schema}))`;
  const tables = await run<{ name: string }>`select tablename as name from pg_tables where schemaname = ${schema}`;
  await run`vacuum full pg_statistic, ${sql.join(tables.map(({ name }) => sql.id(schema, name)))}`;
  await refreshStatistics(store);

  // Log segments beyond the current one are old ones, renamed for reuse.
  await run`set wal_recycle = off`;
  await remove(
    await run`select 'pg_wal/' || name as path from pg_ls_waldir() where name > pg_walfile_name(pg_current_wal_insert_lsn())`,
  );
  await run`select pg_switch_wal()`;
  await run`checkpoint`;

  // A killed process leaves its sort files and half-written tables, which PostgreSQL never removes.
  await remove(
    await run`
      select 'base/pgsql_tmp' as path union all
      select path from pg_database, pg_ls_dir('base/' || oid) name, concat('base/', oid, '/', name) path
      where datname = current_database() and name ~ '^[0-9]' and substring(path from '^base/[0-9]+/[0-9]+') not in (
        select file from pg_class c, pg_relation_filepath(c.oid) file where file is not null)`,
  );
}
