import { sql } from 'kysely';
import { idsOf, unique } from '../../collections.ts';
import { codeOf } from '../../errors.ts';
import type { MemoryRef } from '../../rules/memory.ts';
import { json, query, type Store } from '../db/store.ts';
import { buildOrderedLockCondition } from '../memories/row-locks.ts';

export interface NewAnswer {
  key: string;
  version: number;
  /** Left out while the question has only ever failed. */
  answer?: unknown;
  failures?: number;
  sources: MemoryRef[];
}

export async function recallAnswers({ db }: Store, keys: string[]) {
  const rows = await db.selectFrom('cems_answers').selectAll().where('key', '=', sql<string>`any(${keys})`).execute();
  return new Map(rows.map((row) => [row.key, row]));
}

const FOREIGN_KEY_VIOLATION = '23503';

/** An answer about a memory that has been destroyed meanwhile is not kept. */
export async function rememberAnswers(store: Store, answers: NewAnswer[]): Promise<void> {
  if (answers.length === 0) return;
  const rows = answers.map(({ sources, ...answer }) => ({
    failures: 0,
    ...answer,
    sources: sources.map(({ id, hash }) => ({ id, hash })),
  }));
  const sourceIds = unique(answers.flatMap(({ sources }) => idsOf(sources)));
  await query(store)`
    with given as (
      select distinct on (key) * from jsonb_to_recordset(${json(rows)}) as g(key text, version int, answer jsonb, failures int, sources jsonb)),
    sources as (select key, s.* from given, jsonb_to_recordset(sources) as s(id uuid, hash text)),
    saved as (
      insert into cems_answers (key, version, answer, failures) select key, version, answer, failures from given
      where ${buildOrderedLockCondition(sourceIds)} and key not in (
        select key from sources s where (select true from memory_documents d where d.id = s.id) is null)
      order by key
      on conflict (key) do update set version = excluded.version, answer = excluded.answer, failures = excluded.failures returning key)
    insert into cems_answer_sources select key, id, hash from sources where key in (select key from saved)
    on conflict do nothing`.catch((error) => {
    if (codeOf(error) !== FOREIGN_KEY_VIOLATION) throw error;
  });
}
