import { query, type Store } from '../db/store.ts';
import { BORROWED, decodeVector, ofEmbedding } from './chunks.ts';

export interface VectorSpace {
  /** Goes up with every switch of model. */
  id: number;
  /** Unknown until cems has written or verified a vector. */
  model: string | null;
  /** `vector` or `halfvec`. */
  type: string;
  width: number | null;
  empty: boolean;
  createdByCems: boolean;
}

export async function readVectorSpace(store: Store): Promise<VectorSpace> {
  const [space] = await query(store)<VectorSpace>`
    select vector_space as id, vector_model as model, created_by_cems as "createdByCems",
      not exists (select from memory_chunks) as empty, typname as type, nullif(atttypmod, -1) as width
    from cems_store, pg_attribute join pg_type t on t.oid = atttypid
    where attrelid = 'memory_chunks'::regclass and attname = 'embedding'`;
  const { shared, width = null } = store.mirror?.vectors ?? {};
  return shared ? { ...space!, width, createdByCems: false } : space!;
}

/** False if another process named a different model first. */
export async function recordVectorModel(store: Store, space: number, model: string): Promise<boolean> {
  const recorded = await query(store)`
    update cems_store set vector_model = ${model}
    where vector_space = ${space} and coalesce(vector_model, ${model}) = ${model} returning 1`;
  return recorded.length > 0;
}

/** A few recent, short chunks to re-embed and compare, among those that cems has or has not written itself. */
export async function sampleChunks(store: Store, count: number, known: boolean) {
  const rows = await query(store)<{ content: string; documentText: string; bytes: Buffer }>`
    select c.content, d.content as "documentText", ${ofEmbedding(store, 'vector_send')} as bytes
    from (
      select c.id, c.created_at, octet_length(c.content) > 1000 as long
      from memory_chunks c left join cems_known_vectors k on k.chunk_id = c.id
      where (k.chunk_id is not null) = ${known} and k.digest is distinct from ${BORROWED}
      order by long, c.created_at desc nulls last limit 200) recent
    join memory_chunks c using (id) join memory_documents d on d.id = c.document_id
    where ${ofEmbedding(store, 'vector_norm')} > 0 and btrim(c.content) <> '' and strpos(d.content, btrim(c.content)) > 0
    order by recent.long, recent.created_at desc nulls last limit ${count}`;
  return rows.map(({ bytes, ...texts }) => ({ ...texts, vector: decodeVector(bytes) }));
}
