// Looks at a database directly, past both the client and cems.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';

export async function tablesIn(database, schemas: string): Promise<string[]> {
  const rows = await database.execute(
    `select format('%I.%I', schemaname, tablename) as name from pg_tables where schemaname ~ '${schemas}' order by 1`,
  );
  return rows.map(({ name }) => name);
}

export const [APPLICATION, MIRROR] = ['^public$', '^cems_'];

/** Every row of the application's tables, as text. */
export async function dump(database): Promise<string[]> {
  const selects = (await tablesIn(database, APPLICATION)).map(
    (table) => `select '${table} ' || t::text as line from ${table} t`,
  );
  return (await database.execute(selects.join(' union all '))).map(({ line }) => line);
}

/** Shows only the rows that differ, with a digest for each vector. */
export async function expectTables(database, expected: string[]) {
  const actual = await dump(database);
  const digest = (vector: string) => createHash('md5').update(vector).digest('hex');
  const only = (rows: string[], others: string[]) =>
    rows
      .filter((row) => !others.includes(row))
      .map((row) => row.replace(/\[[-\d.,e]+\]/g, digest))
      .sort();
  assert.deepEqual(only(actual, expected), only(expected, actual));
  assert.equal(actual.length, expected.length);
}

/** Each table that holds one of the words, in any case. */
export async function tablesHolding(database, words: string[], schemas = `${APPLICATION}|${MIRROR}`) {
  const selects = (await tablesIn(database, schemas)).map(
    (table) => `select '${table}' as name from ${table} t where t::text ~* '${words.join('|')}'`,
  );
  return (await database.execute(selects.join(' union '))).map(({ name }) => name);
}
