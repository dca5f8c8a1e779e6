import { type Embedder, widthOf } from '../../models/embedder.ts';
import { CallFailure } from '../../models/failures.ts';
import { cosine, normalize } from '../../rules/vectors.ts';
import type { Store } from '../../store/db/store.ts';
import { sampleChunks, type VectorSpace } from '../../store/vectors/vector-space.ts';
import { isProviderEmbedder } from './lexical-fallback.ts';
import { selectSendableSamples } from './withheld-memories.ts';

export const SAMPLES = 5;
/** How many samples are read, since those that hold a secret are not sent. */
export const SAMPLE_CANDIDATES = 4 * SAMPLES;
const SAME_MODEL_COSINE = 0.98;

/** The configured embedder did not make the store's vectors, or there is none. */
export class WrongEmbedder extends CallFailure {
  constructor(message: string) {
    super(message, 'provider');
  }
}

/** Names can lie, so a few stored chunks are embedded again and compared. Gives nothing when they agree. */
export async function compareWithStore(store: Store, space: VectorSpace, embedder: Embedder) {
  if (space.model !== null && space.model !== embedder.name) return mismatch(space, embedder);
  let failure: CallFailure | undefined;
  // Chunks that others wrote say the most. Those of cems stand in if there are none, or the provider rejects them.
  for (const known of [false, true]) {
    const samples = isProviderEmbedder(embedder)
      ? await selectSendableSamples(await sampleChunks(store, SAMPLE_CANDIDATES, known), SAMPLES)
      : await sampleChunks(store, SAMPLES, known);
    const fresh = await embedder.embed(samples.map(({ content }) => content));
    const agreements = fresh.flatMap((vector, index) =>
      vector instanceof CallFailure ? [] : agree(vector, samples[index]!.vector),
    );
    if (agreements.length > 0)
      return agreements.filter(Boolean).length > agreements.length / 2 ? undefined : mismatch(space, embedder);
    failure ??= fresh.find((vector) => vector instanceof CallFailure);
    if (failure?.blame === 'provider') break;
  }
  const width = failure ?? (await widthOf(embedder));
  if (width instanceof CallFailure) return width;
  return width === (space.width ?? width) ? undefined : mismatch(space, embedder);
}

export const agree = (fresh: Float32Array, stored: Float32Array) =>
  fresh.length === stored.length && cosine(fresh, normalize(stored) ?? stored) >= SAME_MODEL_COSINE;

export function mismatch(space: VectorSpace, embedder: Embedder): WrongEmbedder {
  const maker = space.model && space.model !== embedder.name ? space.model : 'another model';
  const reindex = `cems maintenance --job reindex${space.createdByCems ? '' : ' --switch-model'}`;
  return new WrongEmbedder(
    `The store's vectors (${space.width ?? 'any number of'} dimensions) were made by ${maker}, not by the configured ${embedder.name}, so no new ones are written. Set CEMS_EMBEDDING_MODEL and CEMS_EMBEDDING_DIMENSION to match, or switch with "${reindex}".`,
  );
}
