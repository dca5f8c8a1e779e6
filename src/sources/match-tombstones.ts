import { wordingOf } from '../rules/same-wording.ts';
import { query, type Store } from '../store/db/store.ts';
import { readTombstones, type Tombstone } from '../store/mirror/tombstones.ts';
import type { Entry } from './adapter.ts';
import { userIdOf } from './as-memory.ts';

type Row = { key: string; entry: Entry };

/** Equal for texts that differ only in what a Markdown formatter changes: emphasis, escapes, quotes and line breaks. */
const normalizeItemText = (text: string) => wordingOf(text.replace(/[*_`\\]/g, '').replace(/\s+/g, ' '));

/**
 * Returns, by row key, the tombstoned memory that each row brings back. A row matches by its key and owner. With
 * `matchesByText`, a row that is new to the mirror also matches by its normalized text, preferably in the same project.
 */
export async function matchTombstones(transaction: Store, rows: Row[], matchesByText: boolean) {
  const keys = rows.map(({ key }) => key);
  const matches = new Map<string, string>();
  const tombstones = await readTombstones(transaction, matchesByText ? undefined : keys);
  if (tombstones.length === 0) return matches;
  const mirrored = await query(transaction)<{ key: string }>`
    select key from cems_rows where key = any(${keys}) and memory_id is not null`;
  const mirroredKeys = new Set(mirrored.map(({ key }) => key));
  const unclaimed = new Set(tombstones);

  function matchBy(getIdentity: (tombstone: Omit<Tombstone, 'id'>) => string): void {
    const candidates = Map.groupBy(unclaimed, getIdentity);
    for (const { key, entry } of rows.filter(({ key }) => !mirroredKeys.has(key) && !matches.has(key))) {
      const identity = getIdentity({
        key,
        userId: userIdOf(entry),
        project: entry.project ?? null,
        content: entry.text,
      });
      const tombstone = candidates.get(identity)?.shift();
      if (!tombstone) continue;
      unclaimed.delete(tombstone);
      matches.set(key, tombstone.id);
    }
  }

  if (matchesByText) {
    matchBy(({ key, content }) => `${key} ${normalizeItemText(content)}`);
    matchBy(({ project, content }) => JSON.stringify([project, normalizeItemText(content)]));
    matchBy(({ content }) => normalizeItemText(content));
  } else matchBy(({ key, userId }) => `${userId} ${key}`);
  return matches;
}
