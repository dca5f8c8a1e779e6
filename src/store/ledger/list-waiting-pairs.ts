import { query, type Store, startsWith } from '../db/store.ts';
import { type ConflictFilter, PAIR_COLUMNS, type PairRow, withDates } from '../memories/conflicts.ts';
import { inProject } from '../memories/projects.ts';
import { stillWaiting } from './waiting-pairs.ts';

/** Closest first, in the shape of a conflict. A pair's id is made from those of its memories. */
export async function listWaitingPairs(store: Store, { idPrefix, userId, project, limit }: ConflictFilter) {
  const rows = await query(store)<PairRow & { score: number; total: number }>`
    select *, count(*) over ()::int as total from (
      select md5(a_id::text || b_id::text)::uuid as id, ${PAIR_COLUMNS}, score,
        coalesce(parked_because, 'similar, and not yet judged by a model') as explanation
      from ${stillWaiting(store, userId)} and ${inProject('a', project)}) pair
    where ${startsWith('id', idPrefix)} order by score desc, id limit ${limit}`;
  return {
    total: rows[0]?.total ?? 0,
    pairs: await withDates(
      store,
      rows.map(({ total: _, ...pair }) => pair),
    ),
  };
}
