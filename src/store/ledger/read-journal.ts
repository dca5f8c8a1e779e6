import { sql } from 'kysely';
import type { Chunk } from '../../rules/memory.ts';
import type { JournalEntry } from '../../rules/reversal.ts';
import { ownedBy, query, type Store, startsWith, uuids } from '../db/store.ts';
import { decodeVector, ofEmbedding } from '../vectors/chunks.ts';

type JournalFilter = { runId?: string; idPrefix?: string; userId?: string } | { memoryIds: string[] };

/** The changes of a run, up to two whose ids start alike, or those that touched some memories, oldest first. */
export function readJournal(store: Store, filter: JournalFilter): Promise<JournalEntry[]> {
  const wanted = !('memoryIds' in filter)
    ? sql`${filter.runId ? sql`run_id = ${filter.runId}` : sql`id in (select id from cems_changes where ${startsWith('id', filter.idPrefix)} limit 2)`} and ${ownedBy('user_id', filter.userId)}`
    : sql`id in (select change_id from cems_steps where memory_id = any(${uuids(filter.memoryIds)}) and action <> 'mention')`;
  return query(store)<JournalEntry>`
    select id, run_id as "runId", job, user_id as "userId", kind, reason, score, conflicts, sealed, created_at as at,
      undone_at as "undoneAt",
      (select coalesce(json_agg(json_build_object('memoryId', memory_id, 'action', action, 'into', into_id,
          'before', before, 'after', after, 'earlierText', earlier_text, 'earlierShortText', earlier_short_text,
          'earlierItems', earlier_items,
          'earlierSpace', earlier_space) order by action, memory_id), '[]')
        from cems_steps where change_id = c.id and action <> 'mention') as steps
    from cems_changes c where ${wanted} order by seq`;
}

export async function readEarlierChunks(store: Store, changeIds: string[]) {
  const rows = await query(store)<Omit<Chunk, 'vector'> & { memoryId: string; bytes: Buffer }>`
    select memory_id as "memoryId", seq, pos, content, tokens, ${ofEmbedding(store, 'vector_send')} as bytes
    from cems_earlier_chunks where change_id = any(${uuids(changeIds)}) order by seq`;
  return rows.map(({ bytes, ...chunk }) => ({ ...chunk, vector: decodeVector(bytes) }));
}

/** Replaced texts, by memory id followed by hash. */
export async function readEarlierTexts(store: Store, memoryIds: string[]): Promise<Map<string, string>> {
  const rows = await query(store)<{ key: string; text: string }>`
    select memory_id || (before->>'hash') as key, earlier_text as text from cems_steps
    where memory_id = any(${uuids(memoryIds)}) and earlier_text is not null`;
  return new Map(rows.map(({ key, text }) => [key, text]));
}
