import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { maintain } from '../../src/engine/maintain.ts';
import { checkDatabase, checkIntegrity } from '../../src/health/check-store.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { search } from '../../src/review/search.ts';
import { undoRun } from '../../src/review/undo-run.ts';
import { openStore } from '../../src/store/db/open-store.ts';
import { query } from '../../src/store/db/store.ts';
import { bookkeeping } from '../../src/store/ledger/migrations/001-bookkeeping.ts';
import { memoryTables } from '../../src/store/ledger/migrations/memory-tables.ts';
import { ensureVectorIndex } from '../../src/store/vectors/vector-index.ts';
import { checkFile } from '../../src/transfer/check-file.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { createDatabase, runOnServer, serverUrl, uniqueName } from '../support/database.ts';
import { bytesOf, jsonLines } from '../support/files.ts';
import { serverSchema } from '../support/server-schema.ts';
import { providerEnv, settingsFrom } from '../support/settings.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { WIDTH } from '../support/vectors.ts';

const TEXTS = [
  'The deploy script needs the staging token and a clean checkout.',
  'The deploy script needs the staging token and a clean workspace.',
  'Lunch is at noon.',
];
const OFF_PATH = 'create schema "Add-ons"; create extension vector schema "Add-ons";';
const offPath = (schema) => `${OFF_PATH} set search_path = public, "Add-ons"; ${schema}`;
const halved = (schema) => schema.replace('embedding vector', 'embedding halfvec').replace('vector_cos', 'halfvec_cos');
const SERVER = serverSchema({ width: WIDTH });
const firstRelease = (ours) => `${bookkeeping}
  create table cems_migrations (version integer primary key, applied_at timestamptz not null default now());
  insert into cems_migrations values (1); insert into cems_store (created_by_cems) values (${ours});`;

async function newRole(suffix = '') {
  const role = uniqueName() + suffix;
  await runOnServer(serverUrl, `create role ${role} login password 'swordfish'`);
  onTestFinished(() => runOnServer(serverUrl, `drop role ${role}`));
  return role;
}

/** A database that its host has prepared, and a provider. */
async function hosted(preparation, template = inject('templates').empty) {
  const database = await createDatabase(template);
  const provider = await startProvider({ width: WIDTH });
  onTestFinished(() => provider.close().then(database.drop));
  await database.execute(preparation);
  const settingsOf = (env) => settingsFrom({ ...providerEnv(provider), ...database.env, ...env });
  const open = async (username?) => {
    const url = username && Object.assign(new URL(database.env.CEMS_DATABASE_URL), { username, password: 'swordfish' });
    const settings = settingsOf(url && { CEMS_DATABASE_URL: url.href });
    const store = await openStore(settings, { create: true });
    onTestFinished(() => store.close());
    return { settings, store };
  };
  const switchModel = ({ store }, width) => {
    provider.width = width;
    return maintain(
      { store, settings: settingsOf({ CEMS_EMBEDDING_MODEL: `next-${width}`, CEMS_EMBEDDING_DIMENSION: `${width}` }) },
      JOBS,
      { job: 'reindex', switchModel: true },
    );
  };
  return { ...database, provider, open, switchModel };
}

async function fill(cems) {
  const file = await checkFile(bytesOf(jsonLines(TEXTS.map((content) => ({ content, user: 'ada' })))), {});
  await importMemories(cems, file).finally(() => file.close());
}

const faultsOf = async ({ store }) =>
  [...(await checkDatabase(store)), ...(await checkIntegrity(store))].filter(({ status }) => status !== 'ok');

const vectorsOf = async ({ store }) =>
  (
    await query(store)`
      select typname as type, atttypmod as width,
        exists (select from pg_indexes where tablename = 'memory_chunks' and indexdef like '%hnsw%') as indexed
      from pg_attribute join pg_type t on t.oid = atttypid where attrelid = 'memory_chunks'::regclass and attname = 'embedding'`
  )[0];

test.each([
  ['a halfvec column', halved(SERVER), 'halfvec'],
  ["pgvector off a new store's search path", OFF_PATH, 'vector'],
  ["both, in a server's database", offPath(halved(SERVER)), 'halfvec'],
])('%s: import, search, every job, undo, a model switch and doctor', async (_, preparation, type) => {
  const host = await hosted(preparation);
  const cems = await host.open();
  const found = async () => (await search(cems, TEXTS[0], { limit: 2 })).map(({ content }) => content);
  await fill(cems);
  host.provider.judge = () => 'duplicate';
  host.provider.merge = () => 'The deploy script needs the staging token and a clean checkout and workspace.';

  const run = await maintain(cems, JOBS, { job: 'all', fullSweep: true });
  expect(run.exit_code).toBe(0);
  expect(await found()).toContain(host.provider.merge());
  await undoRun(cems, run.run_id);
  expect(await found()).toEqual(TEXTS.slice(0, 2));

  await query(cems.store)`delete from cems_known_vectors`;
  expect((await maintain(cems, JOBS, { job: 'reindex', fullSweep: true })).exit_code).toBe(0);
  expect((await host.switchModel(cems, 96)).results).toMatchObject({ model_switches: 1 });
  expect(await vectorsOf(cems)).toMatchObject({ type, width: 96, ...(serverUrl && { indexed: true }) });
  expect(await faultsOf(cems)).toEqual([]);
});

test('a halfvec column has an index up to 4,000 dimensions', async () => {
  const host = await hosted(halved(SERVER));
  const cems = await host.open();
  await fill(cems);

  for (const [width, indexed] of [
    [4096, false],
    [3072, true],
  ]) {
    const { notes } = await host.switchModel(cems, width);

    expect(await vectorsOf(cems)).toEqual({ type: 'halfvec', width, indexed });
    expect(notes.join().includes('no vector index')).toBe(!indexed);
  }
});

describe.runIf(serverUrl)('on a server', () => {
  test('no vector index is built in parallel, which would need a large /dev/shm', async () => {
    const host = await hosted(`
      create table builds (workers text);
      create function note_build() returns event_trigger language plpgsql as $$ begin
        insert into builds select current_setting('max_parallel_maintenance_workers') where current_query() ilike '%hnsw%';
      end $$;
      create event trigger note_build on ddl_command_end execute function note_build()`);
    const cems = await host.open();
    await fill(cems);
    await host.execute('truncate builds');

    await ensureVectorIndex(cems.store);
    await host.switchModel(cems, 96);

    expect(await host.execute('table builds')).toEqual([{ workers: '0' }, { workers: '0' }]);
  });

  test("a role that may not use pgvector's schema is given the grant", async () => {
    const role = await newRole();
    const host = await hosted(`${OFF_PATH} grant create on schema public to ${role}`);

    const { message } = await host.open(role).catch((error) => error);
    await host.execute(message.match(/GRANT .*(?=\.)/)[0]);

    await fill(await host.open(role));
  });

  test('a store in a schema of its own leaves the one beside pgvector alone', async () => {
    const role = await newRole();
    const host = await hosted(
      `create schema second authorization ${role}; alter role ${role} set search_path = second`,
      inject('templates').own,
    );
    const cems = await host.open(role);

    await fill(cems);

    expect((await maintain(cems, JOBS, { job: 'all' })).exit_code).toBe(0);
    expect(await host.execute('table public.memory_documents')).toEqual([]);
  });

  describe('row-level security', () => {
    async function owning() {
      const role = await newRole();
      const host = await hosted(`create extension vector; grant create on schema public to ${role}`);
      const cems = await host.open(role);
      await fill(cems);
      const secure = (table, ...policies) =>
        host.execute(`alter table ${table} enable row level security, force row level security;
          ${policies.map((policy, n) => `create policy p${n} on ${table} ${policy};`).join('')}`);
      return { role, host, cems, secure };
    }

    test.each([
      ['memory_documents', []],
      ['memory_documents', [`using (content like 'Lunch%')`]],
      ['memory_documents', ['for select using (true)']],
      ['memory_documents', ['to pg_monitor using (true)']],
      ['memory_chunks', ['using (true)', 'as restrictive using (seq > 0)']],
      ['users', []],
      ['cems_migrations', []],
    ])('on %s with the policies %j is refused, and the remedy works', async (table, policies) => {
      const { role, host, cems, secure } = await owning();
      await secure(table, ...policies);

      await expect(maintain(cems, JOBS, { job: 'all' })).rejects.toThrow(/row-level security/);
      const { message } = await host.open(role).catch((error) => error);

      expect(message).toContain(table);
      await host.execute(message.match(/ALTER ROLE \w+ BYPASSRLS/)[0]);
      expect(await search(await host.open(role), 'Lunch', { limit: 1 })).toHaveLength(1);
    });

    test('the policy in docs/connect-a-store.md is enough', async () => {
      const { role, host, secure } = await owning();
      await secure('memory_documents', 'using (false)', `to ${role} using (true)`);

      expect((await host.switchModel(await host.open(role), 96)).results).toMatchObject({ memories_reindexed: 3 });
    });

    test('a policy that arrives during a model switch costs no vector', async () => {
      const { host, cems, secure } = await owning();
      const before = await host.execute('table memory_chunks');
      let secured;
      host.provider.intercept = async () => {
        secured ??= secure('memory_documents', `using (content like 'Lunch%')`);
        await secured;
      };

      expect((await host.switchModel(cems, 96)).problems.join()).toMatch(/row-level security/);

      expect(await host.execute('table memory_chunks')).toEqual(before);
    });
  });

  describe('tables that default privileges open', () => {
    const byDefault = (...roles) => `alter default privileges in schema public grant all on tables to ${roles};`;
    const readableBy = async (host, role) =>
      (
        await host.execute(`select relname as name from pg_class where relnamespace = 'public'::regnamespace
          and relkind = 'r' and has_table_privilege('${role}', oid, 'select') order by 1`)
      ).map(({ name }) => name);

    test.each([
      ['a new store', ''],
      ['a store of release 0.1.0', memoryTables(WIDTH) + firstRelease(true)],
    ])('are closed to anonymous roles in %s, and stay open to the others', async (_, tables) => {
      const [anon, visitor, worker] = [await newRole('_anon'), await newRole('_authenticated'), await newRole()];
      const host = await hosted(byDefault('public', anon, visitor, worker) + tables);

      const cems = await host.open();

      for (const role of ['public', anon, visitor]) expect(await readableBy(host, role)).toEqual([]);
      expect(await faultsOf(await host.open(worker))).toEqual([]);
      expect(await faultsOf(cems)).toEqual([]);
    });

    test("a server's own tables are left, its deletes still cascade, and doctor names what is open", async () => {
      const [anon, server] = [await newRole('_anon'), await newRole()];
      const host = await hosted(`${byDefault(anon)} ${serverSchema({ width: WIDTH, older: true })}
        grant select, delete on memory_documents to ${server}`);
      const cems = await host.open();
      await fill(cems);
      host.provider.judge = () => 'duplicate';
      await maintain(cems, JOBS, { job: 'consolidation', fullSweep: true });
      expect(await host.execute('table cems_answers')).not.toEqual([]);

      await host.execute(`set role ${server}; delete from memory_documents`);

      expect(await host.execute('select from cems_steps union all select from cems_answers')).toEqual([]);
      expect(await readableBy(host, anon)).toEqual(['memory_chunks', 'memory_documents', 'teams', 'users']);
      expect(await faultsOf(cems)).toMatchObject([{ status: 'warning', detail: `4 tables open to ${anon}` }]);
    });

    test('the journal is closed to a role of any name that policies keep from the memories', async () => {
      const role = await newRole();
      const host = await hosted(`${byDefault(role)} ${SERVER} alter table memory_documents enable row level security`);

      await host.open();

      expect((await readableBy(host, role)).filter((name) => name.startsWith('cems_'))).toEqual([]);
    });

    test('doctor reports a table that was opened later, and its remedy closes it', async () => {
      const host = await hosted('grant select (earlier_text) on cems_steps to public', inject('templates').own);
      const cems = await host.open();

      const [{ status, remedy }] = await faultsOf(cems);
      await host.execute(remedy);

      expect(status).toBe('problem');
      expect(await faultsOf(cems)).toEqual([]);
    });

    test('a role that worked with release 0.1.0 gets the tables that an upgrade adds', async () => {
      const role = await newRole();
      const host = await hosted(`${SERVER} ${firstRelease(false)} grant all on all tables in schema public to ${role}`);

      await host.open();

      expect(await faultsOf(await host.open(role))).toEqual([]);
    });
  });
});
