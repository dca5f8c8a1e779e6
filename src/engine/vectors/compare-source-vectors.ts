import { type Embedder, widthOf } from '../../models/embedder.ts';
import { CallFailure, WrongWidth } from '../../models/failures.ts';
import { lengthOf } from '../../rules/vectors.ts';
import type { SourceVectors, VectorSampler } from '../../store/db/mirror.ts';
import { isProviderEmbedder } from './lexical-fallback.ts';
import { agree, SAMPLE_CANDIDATES, SAMPLES, WrongEmbedder } from './vector-check.ts';
import { selectSendableSamples } from './withheld-memories.ts';

const catchWrongWidth = (error: unknown) => (error instanceof WrongWidth ? error : Promise.reject(error));

/** Embeds a few of the application's rows again. Returns a failure unless `embedder` made their vectors. */
export async function compareSourceVectors(
  { sample, width, switchTo }: VectorSampler & Pick<SourceVectors, 'switchTo'>,
  embedder: Embedder | undefined,
) {
  if (!embedder) {
    return new WrongEmbedder(
      "A row needs a new vector, and no embedder is set. Set the application's own: its key or base URL, and CEMS_EMBEDDING_MODEL.",
    );
  }
  const samples = isProviderEmbedder(embedder)
    ? await selectSendableSamples(await sample(SAMPLE_CANDIDATES), SAMPLES)
    : await sample(SAMPLES);
  const fresh = await embedder.embed(samples.map(({ content }) => content)).catch(catchWrongWidth);
  const compared = [fresh]
    .flat()
    .flatMap((vector, index) => (vector instanceof CallFailure ? [] : { vector, stored: samples[index]!.vector }));
  const failure = [fresh].flat().find((vector) => vector instanceof CallFailure);
  const own = compared[0]?.vector.length ?? failure ?? (await widthOf(embedder).catch(catchWrongWidth));
  if (own instanceof CallFailure && !(own instanceof WrongWidth)) return own;

  const isMost = (test: (pair: (typeof compared)[number]) => boolean) =>
    compared.length === 0 || compared.filter(test).length > compared.length / 2;
  const hasLength = (stored: Float32Array, length = 1) => Math.abs(lengthOf(stored) / length - 1) < 0.01;
  const scales = isMost(({ stored }) => hasLength(stored)) && compared.length > 0;
  const isSame = isMost(
    ({ vector, stored }) =>
      (scales || hasLength(stored, embedder.givenLength?.(vector))) && agree(vector, stored.slice()),
  );
  if (!isSame || own instanceof CallFailure || own !== (width ?? own)) {
    const move = switchTo ? ', or move the table to it with "cems maintenance --job reindex --switch-model"' : '';
    return new WrongEmbedder(
      `The application's vectors were not made by ${embedder.name}, so no row is changed. Set CEMS_EMBEDDING_MODEL and CEMS_EMBEDDING_BASE_URL to the application's own embedder${move}.`,
    );
  }
  return { embedder, scales };
}
