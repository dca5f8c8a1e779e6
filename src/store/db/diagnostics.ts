import { idsOf } from '../../collections.ts';
import { selectUniquenessScope } from '../memories/imports.ts';
import { ofEmbedding } from '../vectors/chunks.ts';
import { query, type Store } from './store.ts';

export async function readVersions(store: Pick<Store, 'db'>) {
  const [versions] = await query(store)<{ postgres: string; pgvector: string | null; encoding: string }>`
    select current_setting('server_version') as postgres, current_setting('server_encoding') as encoding,
      (select extversion from pg_extension where extname = 'vector') as pgvector`;
  return versions!;
}

export async function countFaults(store: Store) {
  const [faults] = await query(store)<Record<'wrongHashes' | 'twins' | 'zeroVectors' | 'brokenJournal', number>>`
    select
      (select count(*)::int from memory_documents
        where content_hash <> encode(sha256(convert_to(content, 'UTF8')), 'hex')) as "wrongHashes",
      (select (count(*) - count(distinct (${selectUniquenessScope(store)}, content_hash)))::int from memory_documents d
        where deleted_at is null and ${!store.mirror}) as twins,
      (select count(distinct document_id)::int from memory_chunks join memory_documents d on d.id = document_id
        where deleted_at is null and ${ofEmbedding(store, 'vector_norm')} = 0) as "zeroVectors",
      (select count(*)::int from cems_changes c
        where not sealed and not exists (select from cems_steps where change_id = c.id)) as "brokenJournal"`;
  return faults!;
}

/** Live memories that are not simply one chunk with the same text. */
export async function listUnevenlyChunked(store: Store): Promise<string[]> {
  const rows = await query(store)<{ id: string }>`
    select d.id from memory_documents d left join memory_chunks c on c.document_id = d.id where deleted_at is null
    group by d.id having count(c.id) <> 1 or bool_or(c.content <> d.content)`;
  return idsOf(rows);
}
