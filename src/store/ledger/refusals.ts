import { hashOf, type MemoryRef } from '../../rules/memory.ts';
import type { Objection } from '../../rules/objection.ts';
import { query, type Store } from '../db/store.ts';
import { selectTextHash } from '../memories/document-columns.ts';
import type { NewAnswer } from './answers.ts';

/** A text that a gate kept from replacing memories. */
export interface Refused extends Pick<Objection, 'gate' | 'why'> {
  job: string;
  text: string;
}

/** It is kept among the answers, so that it goes with any memory whose words it may hold. */
export const asAnswer = (refused: Refused, sources: MemoryRef[]): NewAnswer => ({
  key: `refused ${hashOf([refused.text, ...sources.map(({ id, hash }) => id + hash)].join())}`,
  version: 1,
  answer: refused,
  sources,
});

/** Oldest first. One is left out once any of its memories has been edited or deleted, since it may quote them. */
export async function readRefusals(store: Store, memoryId: string) {
  const rows = await query(store)<{ answer: Refused; at: Date }>`
    select answer, created_at as at from cems_answers a join cems_answer_sources own using (key)
    where own.memory_id = ${memoryId} and key like 'refused %' and not exists (
      select from cems_answer_sources s join memory_documents d on d.id = s.memory_id
      where s.key = a.key and (${selectTextHash(store, 'd')} <> s.content_hash or d.deleted_at is not null))
    order by created_at`;
  return rows.map(({ answer, at }) => ({ ...answer, at }));
}
