import { sql } from 'kysely';
import { idsOf, slices } from '../../collections.ts';
import { type Chunk, chunksMatch } from '../../rules/memory.ts';
import { isSummaryText, passagesOf } from '../../rules/passages.ts';
import { pgvector, query, readFacts, type Store, transact, uuids } from '../db/store.ts';
import { chunkTables, embeddingDigest, replaceChunks, type StoredChunk } from './chunks.ts';

export interface IndexedText {
  id: string;
  hash: string;
  content: string;
  retired: boolean;
  /** `known`: its vector is the one that cems last wrote or verified. */
  chunks: (Omit<Chunk, 'vector'> & { id: string; known: boolean })[];
}

const isIntact = ({ content, chunks }: IndexedText): boolean =>
  chunks.every((chunk, index) => chunk.seq === index && chunk.content.trim()) && chunksMatch(content, chunks);

/** Earlier releases gave a whole summary one chunk. A source's row has one vector, however its mirror is cut. */
export const isWellCut = (store: Store, text: IndexedText): boolean =>
  isIntact(text) &&
  (Boolean(store.mirror) || !isSummaryText(text.content) || text.chunks.length >= passagesOf(text.content).length);

export const readIndexedTexts = (store: Store, ids: string[]) => query(store)<IndexedText>`
  select d.id, d.content_hash as hash, d.content, d.deleted_at is not null as retired,
    (select coalesce(json_agg(json_build_object('id', c.id, 'seq', seq, 'pos', pos, 'content', c.content, 'tokens', tokens,
        'known', coalesce((select digest = ${embeddingDigest(store)} from cems_known_vectors where chunk_id = c.id), false))
        order by seq), '[]')
      from memory_chunks c where c.document_id = d.id) as chunks
  from memory_documents d where d.id = any(${uuids(ids)})`;

/** Of these memories, those whose chunks are broken, or (unless `trusting`) cut too coarsely or not verified by cems. */
export async function findOutdated(store: Store, ids: string[], trusting = false): Promise<string[]> {
  const isCurrent = (text: IndexedText) =>
    trusting ? isIntact(text) : text.chunks.every(({ known }) => known) && isWellCut(store, text);
  const outdated: string[] = [];
  for (const page of slices(ids, 1000))
    outdated.push(...idsOf((await readIndexedTexts(store, page)).filter((text) => !isCurrent(text))));
  return outdated;
}

export interface Reembedded {
  id: string;
  hash: string;
  chunks: StoredChunk[];
  /** Its old chunks did not suit its text, so these replace them. */
  recut: boolean;
}

/** Providers differ from call to call in the last digits. */
const SAME_VECTOR_DISTANCE = 1e-4;

/** Writes fresh vectors for the memories that still have the same text, and gives their number. No document is written. */
export const writeVectors = (store: Store, memories: Reembedded[], space: number): Promise<number> =>
  transact(store, async (transaction) => {
    const run = query(transaction);
    // The lock also excludes a concurrent run that writes the same memories' chunks.
    const rows = await run<{ id: string; hash: string }>`
      select id, content_hash as hash from memory_documents where id = any(${uuids(idsOf(memories))})
      order by id for no key update`;
    if ((await readFacts(transaction)).vector_space !== space) return 0;
    const hashes = new Map(rows.map(({ id, hash }) => [id, hash]));
    const standing = memories.filter(({ id, hash }) => hashes.get(id) === hash);
    const recut = standing.filter((memory) => memory.recut);
    const moved = idsOf(recut);
    await replaceChunks(transaction, recut);

    const kept = standing.flatMap((memory) => (memory.recut ? [] : memory.chunks));
    for (const given of chunkTables(store, kept)) {
      // A zero vector's distance is NaN, which PostgreSQL ranks above every number.
      const updated = await run<{ id: string }>`
        update memory_chunks c set embedding = given.embedding from ${given}
        where c.id = given.id and ${pgvector(store, 'cosine_distance')}(c.embedding, given.embedding) > ${SAME_VECTOR_DISTANCE}
        returning c.document_id as id`;
      moved.push(...idsOf(updated));
    }
    await markKnown(transaction, sql`id = any(${uuids(idsOf(kept))})`);
    await reopenForConsolidation(transaction, sql`id = any(${uuids(moved)})`);
    return standing.length;
  });

type Condition = ReturnType<typeof sql>;

export const markKnown = (store: Store, chunks: Condition) => query(store)`
  insert into cems_known_vectors select id, ${embeddingDigest(store)} from memory_chunks where ${chunks}
  on conflict (chunk_id) do update set digest = excluded.digest`;

/** A memory with a new vector may have new neighbours. */
export const reopenForConsolidation = (store: Store, memories: Condition) => query(store)`
  with moved as (select id, deleted_at from memory_documents where ${memories}),
  forgotten as (delete from cems_fingerprints where memory_id in (select id from moved))
  insert into cems_checks select id, 'consolidation', null, true from moved where deleted_at is null
  on conflict (memory_id, job) do update set stamp = null, open = true`;
