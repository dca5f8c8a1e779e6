import { Kysely, PostgresDialect } from 'kysely';
import pg from 'pg';
import { yieldToEventLoop } from '../../collections.ts';
import { codeOf, messageOf } from '../../errors.ts';
import type { Settings } from '../../settings/load-settings.ts';
import type { SchemaFeatures } from './schema-features.ts';
import type { Store } from './store.ts';
import type { Tables } from './tables.ts';
import { tlsAttempts } from './tls.ts';

export type Connection = Omit<Store, keyof SchemaFeatures | 'vectorSchema' | 'mirror'>;

const WRONG_PASSWORD = '28P01';
const POOL = {
  max: 10,
  connectionTimeoutMillis: 15_000,
  keepAlive: true,
  keepAliveInitialDelayMillis: 10_000,
  application_name: 'cems',
};

export const kyselyOver = (...attempts: pg.PoolConfig[]): Kysely<Tables> =>
  new Kysely({
    dialect: new PostgresDialect({ pool: () => firstAccepted(attempts) }),
    // PGlite answers without ever returning to the event loop, which would shut out requests and signals.
    log: () => yieldToEventLoop(),
  });

/** The first connection settles the matter for all later ones. */
async function firstAccepted([config, ...others]: pg.PoolConfig[]): Promise<pg.Pool> {
  const pool = new pg.Pool(config);
  // A dropped connection also fails its query, which is where it is reported.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  try {
    (await pool.connect()).release();
    return pool;
  } catch (error) {
    const overTls = /SSL|TLS|encryption/i.test(messageOf(error)) && codeOf(error) !== WRONG_PASSWORD;
    if (overTls && others.length > 0) return firstAccepted(others);
    throw error;
  }
}

export function connectServer(url: string, settings: Settings): Connection {
  const attempts = tlsAttempts(url, settings).map((attempt) => ({ ...POOL, ...attempt }));
  const { host, port, database } = new pg.Client(attempts[0]);
  // A Unix socket has no TLS, whatever the mode.
  const db = host.startsWith('/') ? kyselyOver({ ...attempts[0], ssl: false }) : kyselyOver(...attempts);
  return { db, name: `PostgreSQL at ${host}:${port}/${database}`, embedded: false, close: () => db.destroy() };
}
