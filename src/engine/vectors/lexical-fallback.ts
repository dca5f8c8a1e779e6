// A text that holds a secret is not sent to a provider. It gets the built-in embedder's vector, in the provider's
// dimensions: that vector is close to those of similarly worded secrets, and nearly orthogonal to the provider's.
import { BUILTIN_MODEL, builtinEmbedder } from '../../models/builtin-embedder.ts';
import type { Piece } from '../../models/chunking.ts';
import { type Embedder, embedPieces, widthOf } from '../../models/embedder.ts';
import { CallFailure } from '../../models/failures.ts';
import { cosine, normalize } from '../../rules/vectors.ts';
import { LOCAL_MODEL } from '../../settings/providers.ts';

/** Below 1, because a `halfvec` column rounds the stored vector. */
const MIN_IDENTICAL_COSINE = 0.999;

const dimensionsCache = new WeakMap<Embedder, number>();

export const isProviderEmbedder = ({ name }: Embedder): boolean => name !== BUILTIN_MODEL && name !== LOCAL_MODEL;

export async function embedLexically(text: string, dimensions: number): Promise<Float32Array> {
  const [vector] = await builtinEmbedder(dimensions).embed([text]);
  return vector as Float32Array;
}

/** Whether `vector` is the lexical vector of `content`, and therefore not a provider's. */
export const hasLexicalVector = async ({ content, vector }: { content: string; vector: Float32Array }) =>
  cosine(normalize(vector.slice()) ?? vector, await embedLexically(content, vector.length)) >= MIN_IDENTICAL_COSINE;

/** Like `embedPieces`, but each list whose index is true in `isWithheld` gets lexical vectors. */
export async function embedPiecesWithFallback<P extends Piece>(
  embedder: Embedder,
  lists: P[][],
  isWithheld: boolean[],
) {
  const results = await embedPieces(
    embedder,
    lists.map((pieces, index) => (isWithheld[index] ? [] : pieces)),
  );
  if (!isWithheld.includes(true)) return results;
  const dimensions = dimensionsCache.get(embedder) ?? (await widthOf(embedder));
  if (dimensions instanceof CallFailure)
    return results.map((result, index) => (isWithheld[index] ? dimensions : result));
  dimensionsCache.set(embedder, dimensions);
  const fallbacks = await embedPieces(
    builtinEmbedder(dimensions),
    lists.map((pieces, index) => (isWithheld[index] ? pieces : [])),
  );
  return results.map((result, index) => (isWithheld[index] ? fallbacks[index]! : result));
}
