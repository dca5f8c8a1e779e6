// Finds copies of a text by searching for it, where no lineage leads to them.

import { sql } from 'kysely';
import { idsOf } from '../../collections.ts';
import type { TextSearch } from '../db/mirror.ts';
import { ownedBy, query, type Store, uuids } from '../db/store.ts';
import { containsText } from '../memories/document-columns.ts';
import { inProject } from '../memories/projects.ts';
import { readMergedInto } from '../memories/retired.ts';

type TextFilter = Partial<TextSearch>;

const isInScope = ({ userId, project }: TextFilter) =>
  sql`${ownedBy('d.user_id', userId)} and ${inProject('d', project)}`;

const earlierTextContains = (matching: string | undefined) =>
  sql`strpos(concat_ws(E'\\n', earlier_text, earlier_short_text), ${matching ?? null}) > 0 and earlier_text is not null`;

/** Records each replaced text in the journal that contains `matching` as erased, for `forgetErased` to clear. */
export const markMatchingTextsErased = (store: Store, filter: TextFilter) => query(store)`
  insert into cems_erased select d.id, before->>'hash', d.user_id from cems_steps join memory_documents d on d.id = memory_id
  where ${earlierTextContains(filter.matching)} and ${isInScope(filter)} on conflict do nothing`;

/** Destroys the memories that contain `matching` or once did, and those with the `memoryIds` with all merged into them. */
export async function destroyMatchingMemories(store: Store, filter: TextFilter, memoryIds: string[]): Promise<void> {
  const ids = [...memoryIds, ...(await readMergedInto(store, memoryIds))];
  await query(store)`
    delete from memory_documents d where ${isInScope(filter)} and (id = any(${uuids(ids)})
      or strpos(content, ${filter.matching ?? null}) > 0
      or id in (select memory_id from cems_steps where ${earlierTextContains(filter.matching)}))`;
}

/** Returns the ids of the live memories that contain `matching` in a label, and not in their text. */
export const findInLabels = async (store: Store, search: TextSearch) =>
  idsOf(
    await query(store)<{ id: string }>`
      select id from memory_documents d
      where deleted_at is null and ${isInScope(search)}
        and strpos(concat_ws(E'\\n', title, array_to_string(tags, E'\\n'), category, source_ref), ${search.matching}) > 0
        and not ${containsText(store, 'd', search.matching)}
      order by id`,
  );
