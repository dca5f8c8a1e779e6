import { EMBEDDING_MODEL } from './settings.ts';
import { bagOfWords } from './simulated-models.ts';
import { WIDTH } from './vectors.ts';

/** A note whose number is a specific that no other note has. */
export const note = (n) => `Valve V${n} was serviced.`;

/** The numbers of the notes that a text mentions, in order. */
export const numbersIn = (text) => Array.from(text.matchAll(/\bV(\d+)\b/g), ([, n]) => Number(n)).sort((a, b) => a - b);

export const range = (count, from = 1) => Array.from({ length: count }, (_, i) => from + i);

/** Writes numbered notes, oldest first. The other options are those of `world.add`. */
export const addNotes = (world, count, { from = 1, text = note, ...options } = {}) =>
  world.addAll(
    range(count, from).map((n) => text(n)),
    options,
  );

export const addObservations = (world, count, options = {}) =>
  addNotes(world, count, { category: 'observation', project: 'project:plant', ...options });

/** Like `addNotes`, for thousands, with the vectors that the simulated model gives. */
export async function addManyNotes(world, count, { from = 1, text = note, days = 1, category = 'general' } = {}) {
  const rows = range(count, from).map((n) => ({
    n,
    text: text(n),
    category: typeof category === 'string' ? category : category(n),
    vector: JSON.stringify(bagOfWords(text(n), EMBEDDING_MODEL, WIDTH).map((value) => +value.toFixed(5))),
  }));
  await world.query(
    `with given as (
       select gen_random_uuid() as id, *, now() - $3::float8 * interval '24 hours' + n * interval '1 ms' as written
       from json_to_recordset($1::text::json) as g(n int, text text, category text, vector text)),
     documents as (
       insert into memory_documents (id, user_id, category, content, content_hash, content_bytes, created_at, updated_at)
       select id, $2, category, text, encode(sha256(convert_to(text, 'UTF8')), 'hex'), octet_length(text), written, written from given)
     insert into memory_chunks (document_id, seq, pos, content, embedding) select id, 0, 0, text, vector::vector from given`,
    ...[JSON.stringify(rows), await world.user('ada'), days],
  );
}
