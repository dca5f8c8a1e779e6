import { sql } from 'kysely';
import { idsOf } from '../../collections.ts';
import type { SummaryItem } from '../../rules/change.ts';
import type { Memory, MemoryRef } from '../../rules/memory.ts';
import type { Summary } from '../../rules/summary.ts';
import { json, query, type Store, uuids } from '../db/store.ts';
import { isNotTombstoned } from '../mirror/tombstone-filter.ts';
import { AGES, memoryColumns } from './memories.ts';

export async function writeSummaryItems(store: Store, summaries: (MemoryRef & { items?: SummaryItem[] })[]) {
  if (summaries.length === 0) return;
  const rows = summaries.map(({ id, hash, items }) => ({ id, hash, items }));
  await query(store)`
    insert into cems_summaries select * from jsonb_to_recordset(${json(rows)}) as s(id uuid, hash text, items jsonb)
    on conflict (memory_id) do update set content_hash = excluded.content_hash, items = excluded.items`;
}

/** The summaries that cems wrote for a user, retired ones too: all, or those that are among `about` or have cited one. */
export async function readSummaries(store: Store, userId: string, about?: string[]): Promise<Summary[]> {
  const ids = uuids(about ?? []);
  const isAbout = sql`d.id in (select unnest(${ids}) union select memory_id from cems_lineage where source_id = any(${ids}))`;
  const rows = await query(store)<Memory & Pick<Summary, 'items'>>`
    select ${memoryColumns(store)}, s.items from cems_summaries s join memory_documents d on d.id = s.memory_id ${AGES}
    where d.user_id = ${userId} and ${about ? isAbout : sql`true`} and ${isNotTombstoned('d.id')}
    order by d.created_at, d.content_hash`;
  return rows.map(({ items, ...memory }) => ({ memory, items }));
}

/** The ids of a user's summaries, and of all that they have ever cited. */
export const readSummarized = async (store: Store, userId: string) =>
  idsOf(
    await query(store)<{ id: string }>`
      select distinct unnest(array[memory_id, source_id]) as id
      from cems_lineage l join memory_documents d on d.id = memory_id where l.content_hash = '' and user_id = ${userId}`,
  );

/** What those of these memories cited that were summaries and have been destroyed. */
export const readOrphans = async (store: Store, ids: string[]) =>
  idsOf(
    await query(store)<{ id: string }>`
      select distinct source_id as id from cems_lineage where memory_id = any(${uuids(ids)}) and content_hash = ''
        and not exists (select from memory_documents where id = memory_id) order by 1`,
  );
