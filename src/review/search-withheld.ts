import { byId } from '../collections.ts';
import { embedLexically } from '../engine/vectors/lexical-fallback.ts';
import { contentHoldsSecret } from '../rules/secret-labels.ts';
import type { Store } from '../store/db/store.ts';
import { type MemoryFilter, nearestMemories } from '../store/memories/browse.ts';

/**
 * Like `nearestMemories`, for a `vector` of `queryText` that a provider made. A memory that holds a secret has a lexical
 * vector instead of the provider's, so it is matched by its wording.
 */
export async function findNearestIncludingWithheld(
  store: Store,
  queryText: string,
  vector: Float32Array,
  filter: MemoryFilter,
) {
  const lexicalVector = await embedLexically(queryText, vector.length);
  const [semanticHits, lexicalHits] = await Promise.all([
    nearestMemories(store, vector, filter),
    nearestMemories(store, lexicalVector, filter),
  ]);
  const hits = byId(semanticHits);
  for (const hit of lexicalHits) {
    const isCloser = hit.score > (hits.get(hit.id)?.score ?? 0);
    if (isCloser && (await contentHoldsSecret(hit.content, hit.project))) hits.set(hit.id, hit);
  }
  return [...hits.values()].sort((a, b) => b.score - a.score).slice(0, filter.limit);
}
