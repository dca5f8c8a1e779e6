import { unique } from '../collections.ts';
import { jointUse } from '../rules/change.ts';
import { type Memory, projectKeyOf } from '../rules/memory.ts';
import { isPin, isSessionTag, mergedCategory } from '../rules/protection.ts';

/** A memory with the latest date and use, and the protection, of itself and its exact copy. */
export function joinCopy(kept: Memory, copy: Memory, protectedCategories: string[]): Memory {
  const most = (field: 'createdAt' | 'saidAt' | 'updatedAt' | 'shown' | 'relevant' | 'noise') =>
    Math.max(kept[field], copy[field]);
  const latest = copy.saidAt > kept.saidAt ? copy : kept;
  const sameProject = projectKeyOf(copy) === projectKeyOf(kept);
  // A CEMS server overwrites the memory that has a session's tag.
  const tags = copy.tags.filter((tag) => (sameProject ? !isSessionTag(tag) : isPin(tag)));
  return {
    ...kept,
    ...jointUse([kept, copy]),
    createdAt: most('createdAt'),
    saidAt: most('saidAt'),
    saidSince: latest.saidSince,
    isDated: latest.isDated,
    updatedAt: most('updatedAt'),
    shown: most('shown'),
    relevant: most('relevant'),
    noise: most('noise'),
    tags: unique([...kept.tags, ...tags]),
    category: sameProject ? mergedCategory(kept, [copy], protectedCategories) : kept.category,
  };
}
