import { query, type Store, uuids } from '../db/store.ts';
import { BORROWED } from './chunks.ts';

export interface EmbeddingInput {
  id: string;
  content: string;
  project: string | null;
  /** True if a chunk has the vector of an earlier text. */
  hasStaleEmbedding: boolean;
}

/** Reads what decides whether these memories may be sent to an embedding provider. */
export const readEmbeddingInputs = (store: Store, ids: string[]) => query(store)<EmbeddingInput>`
  select d.id, d.content, d.source_ref as project,
    exists (select from memory_chunks c join cems_known_vectors k on k.chunk_id = c.id
      where c.document_id = d.id and k.digest = ${BORROWED}) as "hasStaleEmbedding"
  from memory_documents d where d.id = any(${uuids(ids)})`;
