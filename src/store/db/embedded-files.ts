import { chmodSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { atMost } from '../../collections.ts';
import { CemsError } from '../../errors.ts';

/** PostgreSQL needs these, and git, zip and rsync -m may leave them out of a copy. */
const EMPTY_FOLDERS = `pg_commit_ts pg_dynshmem pg_logical/mappings pg_logical/snapshots pg_notify pg_replslot pg_serial
  pg_snapshots pg_stat pg_stat_tmp pg_tblspc pg_twophase pg_wal/archive_status pg_wal/summaries`.split(/\s+/);

const pathsIn = (dataDir: string) =>
  ['.', ...readdirSync(dataDir, { recursive: true, encoding: 'utf8' })].map((name) => join(dataDir, name));

/** What one account wrote in the store of another, that other could no longer read. */
export function refuseOthers(folder: string, path: string): void {
  const owner = statSync(path, { throwIfNoEntry: false })?.uid;
  const account = process.geteuid?.() ?? owner;
  if (owner === undefined || owner === account) return;
  throw new CemsError(
    `${path} belongs to another account (uid ${owner}; this is uid ${account}). Run cems as the store's owner, or give all of ${folder} to one account with chown -R.`,
  );
}

export function prepareFiles(dataDir: string): void {
  chmodSync(dataDir, 0o700);
  for (const path of pathsIn(dataDir)) refuseOthers(dirname(dataDir), path);
  // Without this file, PGlite would make a new database over the old one.
  statSync(join(dataDir, 'PG_VERSION'));
  for (const name of EMPTY_FOLDERS) mkdirSync(join(dataDir, name), { recursive: true });
}

/** PGlite ignores the umask, and never calls fsync. */
export async function settleFiles(dataDir: string, since: number): Promise<void> {
  const clockSlack = 2000;
  const changed = pathsIn(dataDir).filter((path) => {
    const { mode, mtimeMs } = statSync(path);
    if (mode & 0o077) chmodSync(path, mode & 0o700);
    return mtimeMs >= since - clockSlack;
  });
  await atMost(4, [...changed, dirname(dataDir)], async (path) => {
    const file = await open(path);
    await file.sync().finally(() => file.close());
  });
}
