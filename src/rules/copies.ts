import type { ConflictStatus } from './change.ts';
import { decidePair, type Facts } from './decide-pair.ts';
import { currentOf, hasEarlier } from './earlier.ts';
import { hasHiddenCharacters } from './hidden-characters.ts';
import { hashOf, type Memory, type Pair } from './memory.ts';
import { mergedCategory } from './protection.ts';
import { wordingOf } from './same-wording.ts';
import { cosine } from './vectors.ts';

/** Equal for memories of the same wording. It is stored, in their fingerprints. */
export const wordingKey = (memory: Pick<Memory, 'content'>): string =>
  hashOf(wordingOf(currentOf(memory))).slice(0, 32);

/** By memory, how a conflict of its own was closed. */
export function decidedIn(conflicts: { a: string; b: string; status: ConflictStatus }[]) {
  const decided = new Map<string, ConflictStatus>();
  for (const { a, b, status } of conflicts) if (status !== 'open') decided.set(a, status).set(b, status);
  return decided;
}

/** Of memories with one wording, oldest first, the pairs that merge with no closer look. All share their survivor, `a`. */
export function copiesAmong(
  set: { memory: Memory; vector: Float32Array }[],
  facts: Facts,
  decided: Map<string, ConflictStatus>,
): Pair[] {
  const first = set.find(({ memory }) => facts.isOffLimits(memory)) ?? set[0]!;
  // A survivor that took another category might no longer suit the rest of its set.
  const joins = (pair: Pair) =>
    !hasEarlier(pair.b) &&
    // `decidePair` keeps the side without hidden characters, which need not be `first`.
    hasHiddenCharacters(pair.a.content) === hasHiddenCharacters(pair.b.content) &&
    decidePair(pair, { ...facts, conflict: decided.get(pair.b.id) }).action === 'merge' &&
    mergedCategory(pair.a, [pair.b], facts.settings.CEMS_PROTECTED_CATEGORIES) === pair.a.category;
  return set
    .filter((copy) => copy !== first)
    .map(({ memory, vector }) => ({ a: first.memory, b: memory, score: cosine(first.vector, vector) }))
    .filter(joins);
}
