// Every statement that locks several rows of `memory_documents` must do so in id order, as `lockMemories` does, or the
// two can deadlock. That includes the key-share lock which a foreign key check takes for each inserted row.
import { type RawBuilder, sql } from 'kysely';
import { uuids } from '../db/store.ts';

/**
 * Returns an always-true SQL condition that locks the memories in `ids`, a list or a subquery, in id order. It references
 * no outer row, so PostgreSQL evaluates it once, before the statement writes or locks anything else.
 */
export function buildOrderedLockCondition(
  ids: readonly string[] | RawBuilder<unknown>,
  mode: 'key share' | 'no key update' = 'key share',
) {
  const idArray = 'toOperationNode' in ids ? sql`array(${ids})` : uuids(ids);
  return sql<boolean>`(select count(*) >= 0 from (
    select from memory_documents where id = any(${idArray}) order by id for ${sql.raw(mode)}) locked_rows)`;
}
