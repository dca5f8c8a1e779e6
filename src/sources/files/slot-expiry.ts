import { query, type Store } from '../../store/db/store.ts';
import type { Part } from './align-blocks.ts';
import type { Document } from './document.ts';

/** Returns those of the `keys` whose memories the mirror still has, whether live, tombstoned or retired. */
export async function findKeysWithHistory(transaction: Store, keys: string[]): Promise<Set<string>> {
  if (keys.length === 0) return new Set();
  const rows = await query(transaction)<{ key: string }>`
    select key from cems_saved where key = any(${keys}) union select key from cems_rows where key = any(${keys})
    union select key from cems_tombstones where key = any(${keys})`;
  return new Set(rows.map(({ key }) => key));
}

/** Drops the slots of destroyed memories. Other absent blocks stay only beside a slot that stays, to position it. */
export async function dropExpiredSlots(transaction: Store, document: Document): Promise<Document> {
  const keys = document.parts.flatMap(({ key, block }) => (!block && key) || []);
  const keptKeys = await findKeysWithHistory(transaction, keys);
  const parts: Part[] = [];
  let gap: Part[] = [];
  function closeGap(): void {
    const hasAbsentItem = gap.some(({ key, absentDigest }) => key && absentDigest);
    for (const part of gap) if (part.key || hasAbsentItem) parts.push(part);
    gap = [];
  }
  for (const part of document.parts) {
    if (part.block) {
      closeGap();
      parts.push(part);
    } else if (!part.key || keptKeys.has(part.key)) gap.push(part);
  }
  closeGap();
  return { ...document, parts };
}
