import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { PGlite } from '@electric-sql/pglite';
import { createPgConfig } from '@electric-sql/pglite/node-postgres';
import { vector } from '@electric-sql/pglite-pgvector';
import { CemsError, codeOf, messageOf } from '../../errors.ts';
import { type Connection, kyselyOver } from './connect-server.ts';
import { prepareFiles, refuseOthers, settleFiles } from './embedded-files.ts';
import { lockFolder } from './folder-lock.ts';

// In a short process, only PostgreSQL's hottest functions repay the optimising compiler's time.
setFlagsFromString('--wasm-tiering-budget=50000000');

// Every start clears its buffers, which takes a tenth of a second at the usual 128 MB. The system caches the files anyway.
const startParams = [...PGlite.defaultStartParams, '-c', 'shared_buffers=32MB'];
const start = (dataDir: string) => PGlite.create({ dataDir, startParams, extensions: { vector } });
const poolOver = (pglite: PGlite) => kyselyOver({ ...createPgConfig(pglite), max: 1, idleTimeoutMillis: 0 });

export async function connectEmbedded(folder: string, waitSeconds: number, signal?: AbortSignal): Promise<Connection> {
  const dataDir = join(folder, 'pgdata');
  refuseOthers(folder, dataDir);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { unlock, isWanted } = await lockFolder(folder, waitSeconds, signal);
  const openedAt = Date.now();
  try {
    if (!existsSync(dataDir)) await createDataDir(dataDir);
    prepareFiles(dataDir);
    const pglite = await start(dataDir);
    const db = poolOver(pglite);
    const close = async () => {
      try {
        await db.destroy();
        await pglite.close();
        await settleFiles(dataDir, openedAt);
      } finally {
        unlock();
      }
    };
    return { db, name: `embedded store in ${folder}`, embedded: true, isWanted, close };
  } catch (cause) {
    unlock();
    if (cause instanceof CemsError) throw cause;
    const detail = codeOf(cause) && ` (${messageOf(cause)})`;
    const remedy = "Check the folder's permissions and the free disk space, or restore it from a backup.";
    throw new CemsError(`Cannot open the embedded store in ${folder}${detail}. ${remedy}`, undefined, { cause });
  }
}

export async function connectInMemory(name: string): Promise<Connection> {
  const pglite = await start('memory://');
  const db = poolOver(pglite);
  return { db, name, embedded: true, close: () => db.destroy().then(() => pglite.close()) };
}

/** An interrupted first start leaves an unusable folder, so it gets its name only when it is whole. */
async function createDataDir(dataDir: string): Promise<void> {
  const draft = `${dataDir}.new`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  await (await start(draft)).close();
  await rename(draft, dataDir);
}
