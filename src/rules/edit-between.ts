import type { Edit } from './change.ts';
import type { Counts, Memory } from './memory.ts';

const FIELDS = [
  'category',
  'lastShownAt',
  'createdAt',
  'saidAt',
  'saidSince',
  'isDated',
  'activeAt',
  'useRecorded',
  'title',
  'source',
] as const;

/** A memory apart from its text. Release 0.1.0 did not journal every field. */
export type Snapshot = Pick<Memory, 'hash' | 'tags' | keyof Counts> & Partial<Pick<Memory, (typeof FIELDS)[number]>>;

export function snapshot(memory: Memory): Snapshot {
  const { hash, tags, shown, relevant, noise, snippetNoise } = memory;
  return {
    hash,
    tags,
    shown,
    relevant,
    noise,
    snippetNoise,
    ...Object.fromEntries(FIELDS.map((name) => [name, memory[name]])),
  };
}

/** The edit that turns one state into another, and is empty if they are alike. A field that `now` differs in is left. */
export function editBetween(from: Snapshot, to: Snapshot, now = from): Edit {
  const fields = FIELDS.filter((name) => to[name] !== from[name] && now[name] === from[name]);
  const [had, has] = [new Set(from.tags), new Set(to.tags)];
  const [addTags, removeTags] = [to.tags.filter((tag) => !had.has(tag)), from.tags.filter((tag) => !has.has(tag))];
  const gain = (count: keyof Counts) => (to[count] ?? 0) - (from[count] ?? 0);
  const addCounts = {
    shown: gain('shown'),
    relevant: gain('relevant'),
    noise: gain('noise'),
    snippetNoise: gain('snippetNoise'),
  };
  return {
    ...Object.fromEntries(fields.map((name) => [name, to[name]])),
    ...(addTags.length + removeTags.length > 0 && { addTags, removeTags }),
    ...(Object.values(addCounts).some(Boolean) && { addCounts }),
  };
}

/** How a memory's tags and category changed, for a report. */
export function labelChanges(before: Snapshot, after: Snapshot) {
  const { addTags, removeTags, category } = editBetween(before, after);
  return { added_tags: addTags, removed_tags: removeTags, new_category: category };
}
