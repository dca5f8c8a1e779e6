import { DEFAULT_USER, derivedId, MAX_MEMORY_BYTES, type Memory, newMemory } from '../rules/memory.ts';
import { DAY, FIXED_IN_FILE, isPin, PINNED, SUMMARY_CATEGORY } from '../rules/protection.ts';
import { isAdjacencyTag } from '../rules/short-items.ts';
import type { Entry, Found } from './adapter.ts';

const LONGEST_NAME = 200;

/** A row's entry, unless cems could not hold its text. */
export function entryOf({ entry }: Found): Entry | string {
  if (typeof entry === 'string') return entry;
  if (!entry.text.trim()) return 'with no text';
  if (Buffer.byteLength(entry.text) > MAX_MEMORY_BYTES) return 'above 1 MB';
  const isBroken = (text = '') => /[\0\p{Cs}]/u.test(text);
  return [entry.text, entry.owner, entry.project, entry.category].some(isBroken) ? 'with broken characters' : entry;
}

export const ownerOf = ({ owner }: Entry): string => [...(owner || DEFAULT_USER)].slice(0, LONGEST_NAME).join('');

export const userIdOf = (entry: Entry): string => derivedId(ownerOf(entry));

/** The memory that an entry is, or makes of the one that it was `before`. Its wall serves as its team. */
export function asMemory(entry: Entry, id: string, before?: Memory, seenAt = Date.now()): Memory {
  const tags = (before?.tags ?? []).filter((tag) => tag !== FIXED_IN_FILE && !isAdjacencyTag(tag));
  if (entry.adjacencyTag) tags.push(entry.adjacencyTag);
  const isSummary = before?.category === SUMMARY_CATEGORY;
  return newMemory(userIdOf(entry), entry.text, {
    ...before,
    id,
    teamId: entry.wall === undefined ? null : derivedId(entry.wall),
    project: isSummary ? null : (entry.project ?? null),
    category: isSummary ? SUMMARY_CATEGORY : entry.category?.trim().slice(0, LONGEST_NAME) || 'general',
    tags: [...tags, ...(entry.pinned && !tags.some(isPin) ? [PINNED] : []), ...(entry.fixed ? [FIXED_IN_FILE] : [])],
    ...datesOf(entry, seenAt, before),
    // However old its date, it is new to the nightly jobs.
    updatedAt: Date.now(),
    useRecorded: false,
    retiredAt: null,
  });
}

function datesOf({ text, createdAt, updatedAt = createdAt }: Entry, now: number, before?: Memory): Partial<Memory> {
  const isSame = before?.content === text;
  if (isSame && (before.isDated || updatedAt === undefined)) return {};
  if (updatedAt === undefined) return { createdAt: now, saidAt: now, saidSince: null, activeAt: now, isDated: false };
  const created = createdAt ?? updatedAt;
  // A row that does not note its updates was edited about now.
  const saidAt = before && !isSame && updatedAt <= before.saidAt ? now : Math.max(created, updatedAt);
  // An update that cems did not see may have changed the text, or only a label.
  const saidSince = (!before || isSame) && saidAt - created > DAY ? created : null;
  return { createdAt: created, saidAt, saidSince, activeAt: saidAt, isDated: true };
}
