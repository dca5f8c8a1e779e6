import { idsOf, unique } from '../collections.ts';
import type { Memory } from '../rules/memory.ts';
import type { Store } from '../store/db/store.ts';
import { recordResiduals } from '../store/ledger/residuals.ts';
import { readMemories } from '../store/memories/memories.ts';
import { findCompiledPages } from '../store/memories/relations.ts';
import { readMergedInto } from '../store/memories/retired.ts';

/**
 * Records as residuals the entity pages that a CEMS server compiled from `memories`, or from what was merged into them.
 * cems cannot take one memory's words out of a page, and the page may be the only live copy of other facts. Call it
 * before the memories change, since their relations are destroyed with them. Returns the ids of the pages.
 */
export async function flagEntityPages(store: Store, memories: Memory[], isAffected = (_page: Memory) => true) {
  if (!store.hasRelations) return [];
  const pageIds: string[] = [];
  for (const memory of memories) {
    const links = await findCompiledPages(store, [memory.id, ...(await readMergedInto(store, [memory.id]))]);
    const pages = await readMemories(store, unique(links.map(({ pageId }) => pageId)));
    const affectedIds = idsOf([...pages.values()].filter(isAffected));
    await recordResiduals(
      store,
      affectedIds.map((id) => ({ id, erased: memory })),
    );
    pageIds.push(...affectedIds);
  }
  return unique(pageIds);
}
