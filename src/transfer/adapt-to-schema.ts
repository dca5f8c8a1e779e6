// A record may come from a store with other columns than the one that it is imported into.
import { getShortFormSuffix, getStoredHash } from '../rules/distillation.ts';
import { hashOf, type Memory } from '../rules/memory.ts';
import type { Store } from '../store/db/store.ts';
import { findTwins } from '../store/memories/imports.ts';
import type { ImportRecord } from './record.ts';

const TEAM_SCOPES = ['team', 'company'];

export const hasTeamScope = ({ scope = '' }: ImportRecord): boolean => TEAM_SCOPES.includes(scope);

/** For a store without teams. The scopes `team` and `company` become `shared`, as in a CEMS server's own upgrade. */
export const removeTeam = (record: ImportRecord): ImportRecord => ({
  ...record,
  teamId: undefined,
  scope: hasTeamScope(record) ? 'shared' : record.scope,
});

/**
 * Returns the memories to insert. One keeps its short form only if the store has a column for both texts, and no other
 * memory of its user has that short form. Otherwise its long text becomes its only one.
 */
export async function dropUnstorableShortForms(store: Store, memories: Memory[]): Promise<Memory[]> {
  const distilled = memories.filter(({ shortContent }) => shortContent);
  if (distilled.length === 0) return memories;
  const twinIds = await findTwins(
    store,
    distilled.map((memory) => ({ ...memory, hash: getStoredHash(memory) })),
  );
  const colliding = new Set(distilled.filter((_, index) => twinIds[index]));
  const getTextKey = (memory: Memory) => memory.userId + getStoredHash(memory);
  const byTextKey = Map.groupBy(memories, getTextKey);
  return memories.map((memory) => {
    const isStorable =
      store.hasDetailedContent && !colliding.has(memory) && byTextKey.get(getTextKey(memory))!.length === 1;
    if (!memory.shortContent || isStorable) return memory;
    const content = memory.content + getShortFormSuffix(memory);
    return { ...memory, content, hash: hashOf(content), shortContent: null };
  });
}
