import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { idsOf, slices } from '../../collections.ts';
import type { Chunk } from '../../rules/memory.ts';
import { anyOf, pgvector, query, type Store, uuids } from '../db/store.ts';
import { selectTextHash } from '../memories/document-columns.ts';

export interface StoredChunk extends Chunk {
  id: string;
  memoryId: string;
}

const HEADER_BYTES = 4;

/** pgvector's binary form, several times faster both ways than its text. */
export function encodeVector(vector: Float32Array): Buffer {
  const bytes = Buffer.alloc(HEADER_BYTES + vector.byteLength);
  bytes.writeUInt16BE(vector.length);
  bytes.set(new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength), HEADER_BYTES);
  bytes.subarray(HEADER_BYTES).swap32();
  return bytes;
}

export function decodeVector(bytes: Buffer): Float32Array {
  const vector = new Float32Array(bytes.readUInt16BE());
  const view = Buffer.from(vector.buffer);
  bytes.copy(view, 0, HEADER_BYTES);
  view.swap32();
  return vector;
}

export const chunksFor = (memoryId: string, chunks: Chunk[]): StoredChunk[] =>
  chunks.map((chunk) => ({ id: randomUUID(), ...chunk, memoryId }));

/** Chunks as tables to select from, each small enough for one statement. */
export const chunkTables = (store: Store, chunks: StoredChunk[]) =>
  Array.from(slices(chunks, 500), (page) => {
    const rows = page.map(
      ({ id, memoryId, seq, pos, content, tokens, vector }) =>
        sql`(${id}::uuid, ${memoryId}::uuid, ${seq}::int, ${pos}::int, ${content}::text, ${tokens}::int, ${encodeVector(vector)}::${pgvector(store, 'vector')})`,
    );
    return sql`(values ${sql.join(rows)}) as given(id, document_id, seq, pos, content, tokens, embedding)`;
  });

/** Applies a function of pgvector's to the column `embedding`, which may be a `halfvec`. */
export const ofEmbedding = (store: Store, name: 'vector_send' | 'vector_norm') =>
  sql`${pgvector(store, name)}(embedding::${pgvector(store, 'vector')})`;

/** Changes whenever a vector does, whoever wrote it. */
export const embeddingDigest = (store: Store) => sql`encode(sha256(${ofEmbedding(store, 'vector_send')}), 'base64')`;

export async function insertChunks(store: Store, chunks: StoredChunk[]): Promise<void> {
  for (const given of chunkTables(store, chunks)) {
    await query(store)`
      with written as (
        insert into memory_chunks (id, document_id, seq, pos, content, tokens, bytes, embedding)
        select id, document_id, seq, pos, content, tokens, octet_length(content), embedding from ${given}
        returning id, embedding)
      insert into cems_known_vectors select id, ${embeddingDigest(store)} from written`;
  }
}

export async function replaceChunks(store: Store, memories: { id: string; chunks: StoredChunk[] }[]): Promise<void> {
  if (memories.length === 0) return;
  const [ids, chunks] = [idsOf(memories), memories.flatMap((memory) => memory.chunks)];
  await store.db.deleteFrom('memory_chunks').where('document_id', '=', anyOf(ids)).execute();
  await insertChunks(store, chunks);
}

/** In the place of a digest: the vector is another text's. Reindex replaces it, and it says nothing of the store's model. */
export const BORROWED = 'borrowed';

export async function markBorrowed(store: Store, memoryIds: string[]): Promise<void> {
  if (memoryIds.length === 0) return;
  await query(store)`
    update cems_known_vectors set digest = ${BORROWED} from memory_chunks
    where id = chunk_id and document_id = any(${uuids(memoryIds)})`;
}

type ChunkRow = { id: string; hash: string; text: string | null; part: string | null; base64: string };

/** Stored texts (the short forms of distilled ones) with their chunks, from one snapshot. Memories without chunks are left out. Hex is slower to send and read. */
export async function readWithChunks(store: Store, ids: string[]) {
  const rows = await query(store)<ChunkRow>`
    select d.id, ${selectTextHash(store, 'd')} as hash, c.*
    from memory_documents d, lateral (
      select case when row_number() over (order by seq) = 1 then d.content end as text,
        nullif(content, d.content) as part, encode(${ofEmbedding(store, 'vector_send')}, 'base64') as base64
      from memory_chunks where document_id = d.id order by seq) c
    where d.id = any(${uuids(ids)})`;
  return Array.from(Map.groupBy(rows, ({ id }) => id).values(), (parts) => {
    const { id, hash, text } = parts[0]!;
    const content = text ?? '';
    const chunks = parts.map(({ part, base64 }) => ({
      content: part ?? content,
      vector: decodeVector(Buffer.from(base64, 'base64')),
    }));
    return { id, hash, content, chunks };
  });
}
