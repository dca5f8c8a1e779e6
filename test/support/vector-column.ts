import { beforeEach, expect, onTestFinished } from 'vitest';
import { transact } from '../../src/store/db/store.ts';
import { retypeVectors } from '../../src/store/vectors/retype-vectors.ts';
import { EMBEDDING_MODEL } from './settings.ts';
import { bagOfWords } from './simulated-models.ts';
import { dot, WIDTH } from './vectors.ts';

/** Emptying the tables does not take back a switch of width, so this does. */
export function restoreWidthBeforeEach(world) {
  beforeEach(async () => {
    if ((await columnType(world)) === `vector(${WIDTH})`) return;
    await transact(await world.store.open(), (transaction) => retypeVectors(transaction, EMBEDDING_MODEL, WIDTH));
    await world.store.reset();
  });
}

/** For a test that changes the schema. */
export function replaceStoreAfterwards(world) {
  onTestFinished(async () => {
    await world.stop();
    await world.start();
  });
}

export async function columnType(world) {
  const [{ type }] = await world.query(
    `select format_type(atttypid, atttypmod) as type from pg_attribute
     where attrelid = 'memory_chunks'::regclass and attname = 'embedding'`,
  );
  return type;
}

export const chunkIndexes = (world) =>
  world.query(`select indexname, indexdef from pg_indexes where tablename = 'memory_chunks' order by 1`);

export async function storedVector(world, { id }) {
  const [{ vector }] = await world.query(
    'select embedding::text as vector from memory_chunks where document_id = $1',
    id,
  );
  return JSON.parse(vector);
}

/** Every chunk, retired memories' included, has the vector that this simulated model gives its text. */
export async function expectVectorsOf(world, model, width) {
  const chunks = await world.query('select content, embedding::text as vector from memory_chunks');
  expect(await columnType(world)).toBe(`vector(${width})`);
  expect(chunks.length).toBeGreaterThan(0);
  for (const { content, vector } of chunks)
    expect(dot(JSON.parse(vector), bagOfWords(content, model, width)), content).toBeCloseTo(1, 3);
}
