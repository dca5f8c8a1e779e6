import { describe, expect, inject, onTestFinished, test } from 'vitest';
import { expectFailure, runCems } from '../support/cli.ts';
import { createDatabase, runOnServer, serverUrl, uniqueName } from '../support/database.ts';

const CONSOLIDATE = ['maintenance', '--job', 'consolidation'];

describe.runIf(serverUrl)('access to a PostgreSQL server', () => {
  /** A database, and settings that reach it as a new role with only these grants. */
  async function asRole(shape, ...grants) {
    const role = uniqueName();
    await runOnServer(serverUrl, `create role ${role} login password 'swordfish'`);
    onTestFinished(() => runOnServer(serverUrl, `drop role ${role}`));
    const database = await createDatabase(shape && inject('templates')[shape]);
    onTestFinished(() => database.drop());
    await database.execute('revoke create on schema public from public');
    for (const grant of grants) await database.execute(`grant ${grant} to ${role}`);
    const url = Object.assign(new URL(database.env.CEMS_DATABASE_URL), { username: role, password: 'swordfish' });
    return { env: { CEMS_DATABASE_URL: url.href } };
  }

  const reaching = (parts) => ({ env: { CEMS_DATABASE_URL: Object.assign(new URL(serverUrl), parts).href } });

  test('a rejected login', async () => {
    const username = uniqueName();

    expectFailure(await runCems(CONSOLIDATE, reaching({ username })), 1, username, /CEMS_DATABASE_URL/);
  });

  test('a database that does not exist', async () => {
    const pathname = uniqueName();

    expectFailure(await runCems(CONSOLIDATE, reaching({ pathname })), 1, pathname, /CEMS_DATABASE_URL|createdb/);
  });

  test('an empty database is no store, and stays empty', async () => {
    const { env, execute, drop } = await createDatabase();
    onTestFinished(drop);

    expectFailure(await runCems(CONSOLIDATE, { env }), 2, /cems init/);
    expect(await execute(`select tablename from pg_tables where schemaname = 'public'`)).toEqual([]);
  });

  test('a role that may not install pgvector', async () => {
    expectFailure(await runCems(['init'], await asRole(undefined, 'create on schema public')), 1, /create extension/i);
  });

  test('a role that may not add tables', async () => {
    expectFailure(
      await runCems(CONSOLIDATE, await asRole('server', 'all on all tables in schema public')),
      1,
      /grant/i,
    );
  });

  test('a role that may not read memories', async () => {
    expectFailure(await runCems(CONSOLIDATE, await asRole('server', 'create on schema public')), 1, /grant/i);
  });

  test('the grants in docs/connect-a-store.md are enough for every job', async () => {
    const options = await asRole(
      'server',
      'create on schema public',
      'select, references on users',
      'select, insert, update, delete, references on memory_documents, memory_chunks, memory_conflicts',
    );

    for (const args of [['maintenance', '--job', 'all'], ['doctor'], ['status']])
      expect(await runCems([...args, '--quiet'], options)).toMatchObject({ code: 0, stderr: '' });
  });
});
