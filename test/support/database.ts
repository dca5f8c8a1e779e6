import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import pg from 'pg';

/** With this set, the suite runs on that PostgreSQL server, in databases of its own. Otherwise it runs on PGlite. */
export const serverUrl = process.env.CEMS_TEST_DATABASE_URL;

export async function runOnServer(url, statements) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statements)).rows;
  } finally {
    await client.end();
  }
}

/** Shared by all workers, so that what they leave can be found at the end. */
process.env.CEMS_TEST_RUN ??= randomUUID().slice(0, 8);
const PREFIX = `cems_test_${process.env.CEMS_TEST_RUN}_`;

export const uniqueName = () => PREFIX + randomUUID().slice(-12);

/** An empty database, or a copy of the one with the given `name`. `env` holds the settings that point cems at it. */
export const createDatabase = (template?) => (serverUrl ? createOnServer(template) : createEmbedded(template));

export async function createOnServer(template?) {
  const name = uniqueName();
  await runOnServer(serverUrl, `create database ${name} template ${template ?? 'template0'}`);
  const url = Object.assign(new URL(serverUrl), { pathname: name }).href;
  return {
    name,
    env: { CEMS_DATABASE_URL: url },
    execute: (statements) => runOnServer(url, statements),
    drop: () => runOnServer(serverUrl, `drop database ${name} with (force)`),
  };
}

export async function createEmbedded(template?) {
  const folder = mkdtempSync(join(tmpdir(), PREFIX));
  if (template) cpSync(template, folder, { recursive: true, preserveTimestamps: true });
  return {
    name: folder,
    env: { CEMS_DATA_DIR: folder },
    async execute(statements) {
      mkdirSync(join(folder, 'pgdata'), { recursive: true });
      const database = await PGlite.create(join(folder, 'pgdata'), { extensions: { vector } });
      return (await database.exec(statements).finally(() => database.close())).at(-1).rows;
    },
    drop: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** Drops every database that this run has made and still has. */
export async function dropAll() {
  for (const name of readdirSync(tmpdir()))
    if (name.startsWith(PREFIX)) rmSync(join(tmpdir(), name), { recursive: true, force: true });
  if (!serverUrl) return;
  const left = await runOnServer(serverUrl, `select datname from pg_database where starts_with(datname, '${PREFIX}')`);
  for (const { datname } of left) await runOnServer(serverUrl, `drop database ${datname} with (force)`);
}
