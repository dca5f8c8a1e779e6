// Reads the memory tables without any table that cems adds, which an audit must not create.

import { sql } from 'kysely';
import { byId, idsOf } from '../../collections.ts';
import type { Conflict } from '../../rules/conflict-moves.ts';
import { getStoredContent } from '../../rules/distillation.ts';
import { type Memory, newMemory } from '../../rules/memory.ts';
import { vectorOf } from '../../rules/vectors.ts';
import type { Connection } from '../db/connect-server.ts';
import { inspectTables } from '../db/inspect.ts';
import { epochMs, query, type Store, uuids } from '../db/store.ts';
import { readWithChunks } from '../vectors/chunks.ts';
import { containsText, selectShortText, selectTeamId, selectText, selectUnknownValues } from './document-columns.ts';

export const listLiveIds = async (store: Store) =>
  idsOf(await query(store)<{ id: string }>`select id from memory_documents where deleted_at is null`);

export async function readPlainly(store: Store, ids: string[]) {
  const rows = await query(store)<Partial<Memory> & Pick<Memory, 'id' | 'userId' | 'content'>>`
    select id, user_id as "userId", ${selectText(store, 'd')} as content, ${selectShortText(store, 'd')} as "shortContent",
      scope, ${selectTeamId(store, 'd')} as "teamId", ${selectUnknownValues(store, 'd')} as "unknownValues",
      nullif(source_ref, '') as project, category, source,
      coalesce(to_json(array_remove(tags, null)), '[]') as tags, coalesce(${epochMs('created_at')}, 0) as "createdAt",
      coalesce(${epochMs('updated_at')}, 0) as "updatedAt", created_at is not null as "isDated"
      ${sql.raw(store.hasFeedbackCounts ? ', relevant_count as relevant, noise_count as noise' : '')}
    from memory_documents d where id = any(${uuids(ids)}) and deleted_at is null`;
  const chunked = byId(await readWithChunks(store, ids));
  return rows.map((row) => ({
    memory: newMemory(row.userId, row.content, row),
    vector: vectorOf(getStoredContent(row), chunked.get(row.id)?.chunks ?? []),
  }));
}

/** Those between live memories. None if the table is missing, or closed to this role. */
export async function readAllConflicts(connection: Connection): Promise<Omit<Conflict, 'explanation'>[]> {
  const readable = await query(connection)`select where has_table_privilege(to_regclass('memory_conflicts'), 'select')`;
  if (readable.length === 0) return [];
  return query(connection)<Conflict>`
    select a.id as a, b.id as b, status from memory_conflicts
    join memory_documents a on a.id = doc_a_id and a.deleted_at is null
    join memory_documents b on b.id = doc_b_id and b.deleted_at is null`;
}

/** Returns user names by id, or none if this role may not read them. */
export async function readUserNames(connection: Connection): Promise<Map<string, string>> {
  const readable = await query(connection)`
    select where has_column_privilege(to_regclass('users'), 'id', 'select')
      and has_column_privilege(to_regclass('users'), 'username', 'select')`;
  if (readable.length === 0) return new Map();
  const users = await query(connection)<{ id: string; username: string }>`select id, username from users`;
  return new Map(users.map(({ id, username }) => [id, username]));
}

/** Returns the distinct texts of a user's retired memories that contain `fragment`. */
export async function readRetiredTexts(connection: Connection, userId: string, fragment: string): Promise<string[]> {
  const features = await inspectTables(connection);
  const rows = await query(connection)<{ content: string }>`
    select distinct ${selectText(features, 'd')} as content from memory_documents d
    where user_id = ${userId} and deleted_at is not null and ${containsText(features, 'd', fragment)}`;
  return rows.map(({ content }) => content);
}
