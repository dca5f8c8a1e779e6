import { sql } from 'kysely';
import { idsOf } from '../../collections.ts';
import { isBusy } from '../db/explain-error.ts';
import { inspectTables } from '../db/inspect.ts';
import { json, query, type Store, transact, uuids } from '../db/store.ts';
import { buildOrderedLockCondition } from '../memories/row-locks.ts';
import { chunkTables } from './chunks.ts';
import { markKnown, type Reembedded, reopenForConsolidation } from './reindexing.ts';
import { retypeVectors } from './retype-vectors.ts';

export interface Target {
  model: string;
  width: number;
}

const labelOf = ({ model, width }: Target) => `${width} ${model}`;

/** Memories, retired ones too, that lack staged vectors for their present text. */
export async function listUnstaged(store: Store, target: Target): Promise<string[]> {
  const rows = await query(store)<{ id: string }>`
    select id from (
      select id, content_hash from memory_documents where content ~ '\\S'
      except select document_id, content_hash from cems_staged_chunks where model = ${labelOf(target)}) unstaged`;
  return idsOf(rows);
}

export const stage = (store: Store, target: Target, memories: Reembedded[]) =>
  transact(store, async (transaction) => {
    const hashes = Object.fromEntries(memories.map(({ id, hash }) => [id, hash]));
    const ids = idsOf(memories);
    await query(transaction)`
      delete from cems_staged_chunks where ${buildOrderedLockCondition(ids)} and document_id = any(${uuids(ids)})`;
    const chunks = memories.flatMap((memory) => memory.chunks);
    for (const given of chunkTables(store, chunks)) {
      await query(transaction)`
        insert into cems_staged_chunks
        select given.id, d.id, ${json(hashes)}->>d.id::text, ${labelOf(target)}, seq, pos, given.content, tokens, embedding
        from ${given} join memory_documents d on d.id = given.document_id for key share of d`;
    }
  });

/** Puts the staged vectors in service in one transaction. False if a memory has been written since, or the tables are busy. */
export const swapInStaged = (store: Store, target: Target, exempt: Set<string>): Promise<boolean> =>
  transact(store, async (transaction) => {
    const run = query(transaction);
    await run`set local lock_timeout = '5s'`;
    await run`lock table memory_documents in exclusive mode`;
    // A memory that a policy has hidden since the run began would lose its vectors.
    await inspectTables(transaction);
    const unstaged = await listUnstaged(transaction, target);
    if (unstaged.some((id) => !exempt.has(id))) return false;

    await run`
      delete from cems_staged_chunks s using memory_documents d
      where d.id = s.document_id and (s.content_hash <> d.content_hash or model <> ${labelOf(target)})`;
    await run`delete from memory_chunks c where not exists (select from cems_staged_chunks s where s.id = c.id)`;
    await retypeVectors(transaction, target.model, target.width, async () => {
      await run`
        insert into memory_chunks (id, document_id, seq, pos, content, tokens, bytes, embedding)
        select id, document_id, seq, pos, content, tokens, octet_length(content), embedding from cems_staged_chunks
        on conflict (id) do update set embedding = excluded.embedding, content = excluded.content, pos = excluded.pos`;
    });
    await markKnown(transaction, sql`true`);
    await reopenForConsolidation(transaction, sql`true`);
    await run`delete from cems_staged_chunks`;
    return true;
  }).catch((error) => {
    if (isBusy(error)) return false;
    throw error;
  });
