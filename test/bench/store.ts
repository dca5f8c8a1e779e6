import { randomBytes } from 'node:crypto';
import { chmodSync, chownSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { createPgConfig } from '@electric-sql/pglite/node-postgres';
import { vector } from '@electric-sql/pglite-pgvector';
import pg from 'pg';

export interface BenchStore {
  /** The settings that point `cems` at this store. */
  env: Record<string, string>;
  /** Connects only for the duration of `work`: the embedded store admits one process at a time. */
  use<T>(work: (client: pg.Client) => Promise<T>): Promise<T>;
  drop(): Promise<void>;
}

const serverUrl = process.env.CEMS_TEST_DATABASE_URL;

export const storeKind = serverUrl ? 'PostgreSQL' : 'embedded PGlite';

/** An empty database: an embedded one in `folder`, or a new one on the test server, whose tables `inFolder` puts there. */
export async function createStore(folder: string, { inFolder = false } = {}): Promise<BenchStore> {
  return serverUrl ? onServer(serverUrl, inFolder ? folder : undefined) : embedded(join(folder, 'data'));
}

async function onServer(adminUrl: string, folder?: string): Promise<BenchStore> {
  const admin = (sql: string) => connected({ connectionString: adminUrl }, (client) => client.query(sql));
  const name = `cems_bench_${randomBytes(6).toString('hex')}`;
  const url = Object.assign(new URL(adminUrl), { pathname: name }).href;
  if (folder) {
    // A tablespace must belong to the server's account.
    const [{ setting: dataDir }] = (await admin(`select setting from pg_settings where name = 'data_directory'`)).rows;
    const { uid, gid } = statSync(dataDir);
    chmodSync(folder, 0o755);
    mkdirSync(join(folder, 'tables'));
    chownSync(join(folder, 'tables'), uid, gid);
    await admin(`create tablespace ${name} location '${folder}/tables'`);
  }
  await admin(`create database ${name} tablespace ${folder ? name : 'default'}`);
  return {
    env: { CEMS_DATABASE_URL: url },
    use: (work) => connected({ connectionString: url }, work),
    async drop() {
      await admin(`drop database ${name} with (force)`);
      await admin(`drop tablespace if exists ${name}`);
    },
  };
}

function embedded(dataDir: string): BenchStore {
  mkdirSync(dataDir);
  return {
    env: { CEMS_DATA_DIR: dataDir },
    async use(work) {
      const pglite = await PGlite.create(join(dataDir, 'pgdata'), { extensions: { vector } });
      return connected(createPgConfig(pglite), work).finally(() => pglite.close());
    },
    drop: async () => {},
  };
}

async function connected<T>(config: pg.ClientConfig, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(config);
  await client.connect();
  return work(client).finally(() => client.end());
}
