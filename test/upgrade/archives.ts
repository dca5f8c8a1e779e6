// Saves databases as fixture files, and restores them. Saving needs tar and pg_dump; restoring needs tar.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { createDatabase, createEmbedded } from '../support/database.ts';

/** `name` is relative to this directory. A name that ends in `.br` is decompressed. */
export function readFixture(name) {
  const bytes = readFileSync(join(import.meta.dirname, name));
  return name.endsWith('.br') ? brotliDecompressSync(bytes) : bytes;
}

export function writeFixture(name, content) {
  const path = join(import.meta.dirname, name);
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, name.endsWith('.br') ? brotliCompressSync(content, { params }) : content);
}

export const archiveEmbedded = ({ name }) =>
  execFileSync('tar', ['-c', '--sort=name', '--numeric-owner', '-C', name, 'lock', 'pgdata'], { maxBuffer: 2 ** 28 });

/** Omits the lines that only psql or a recent server accepts, so that the dump also loads on PGlite. */
export const dumpDatabase = ({ env }) =>
  execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', env.CEMS_DATABASE_URL], {
    encoding: 'utf8',
  }).replace(/^(\\|SET transaction_timeout).*\n/gm, '');

export async function restoreEmbedded(name) {
  const database = await createEmbedded();
  execFileSync('tar', ['-xp', '--no-same-owner', '-f', '-', '-C', database.name], { input: readFixture(name) });
  return database;
}

export async function restoreDump(name, emptyTemplate) {
  const database = await createDatabase(emptyTemplate);
  await database.execute(`${readFixture(name)}`);
  return database;
}

export const sortById = (records) => records.toSorted((a, b) => a.id.localeCompare(b.id));

/** Returns the records of a JSON Lines export, sorted by id. */
export const parseExport = (jsonLines) =>
  sortById(
    `${jsonLines}`
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
