import pg from 'pg';
import { expect, inject, onTestFinished, test } from 'vitest';
import { expectFailure, runCems } from '../support/cli.ts';
import { createDatabase, serverUrl } from '../support/database.ts';

async function database(shape?) {
  const created = await createDatabase(shape && inject('templates')[shape]);
  onTestFinished(() => created.drop());
  return created;
}

const exitCodes = async (args, env) => {
  const results = await Promise.all([runCems(args, { env }), runCems(args, { env })]);
  return results.map(({ code, stderr }) => (code === 0 ? 0 : stderr));
};

test('two processes can create a store at once', async () => {
  const { env } = await database();

  expect(await exitCodes(['init'], env)).toEqual([0, 0]);
  expect((await runCems(['status'], { env })).code).toBe(0);
});

test("two processes can meet a server's database at once", async () => {
  const { env } = await database('server');

  expect(await exitCodes(['maintenance', '--job', 'consolidation'], env)).toEqual([0, 0]);
});

test.runIf(serverUrl)("a first use that waits for one of the server's writers holds up no other", async () => {
  const { env, execute } = await database('server');
  const writer = new pg.Client(env.CEMS_DATABASE_URL);
  await writer.connect();
  await writer.query('begin; lock memory_documents in row exclusive mode');
  const status = runCems(['status'], { env });
  await expect.poll(() => execute('select from pg_locks where not granted'), { timeout: 30_000 }).not.toEqual([]);

  await execute('delete from memory_documents');
  await writer.end();

  expect((await status).code).toBe(0);
});

test('a store from a newer release is refused', async () => {
  const { env, execute } = await database('own');
  await execute(`insert into cems_migrations (version) values (9999)`);

  expectFailure(await runCems(['status'], { env }), 1, /newer/);
});

test("a server's tables keep their shape", async () => {
  const { env, execute } = await database('server');
  const shape = async () =>
    execute(`
    select table_name, column_name || ' ' || data_type as part from information_schema.columns where table_schema = 'public' and table_name not like 'cems%'
    union select tablename, indexdef from pg_indexes where schemaname = 'public' and tablename not like 'cems%'
    union select event_object_table, trigger_name from information_schema.triggers where event_object_table not like 'cems%'
    order by 1, 2`);
  const before = await shape();

  expect((await runCems(['maintenance', '--job', 'consolidation'], { env })).code).toBe(0);

  expect(await shape()).toEqual(before);
});
