import { unique } from '../collections.ts';
import type { Chunk } from '../rules/memory.ts';
import { splitIntoChunks } from './chunking.ts';
import { CallFailure } from './failures.ts';
import { PROBE_TEXT } from './probe-inputs.ts';

/** A unit vector, or why there is none. */
export type Embedding = Float32Array | CallFailure;

export interface Embedder {
  name: string;
  embed(texts: string[]): Promise<Embedding[]>;
  /** How long one of its vectors was before it was scaled to 1, if it was. */
  givenLength?(vector: Float32Array): number | undefined;
}

/** OpenRouter serves OpenAI's own models under a prefix. */
export const modelIdentity = (name: string): string => name.replace(/^openai\//, '').replace(/:latest$/, '');

/** Gives each piece its vector. A list fails as a whole if one of its pieces does. */
export async function embedPieces<Piece extends { content: string }>(embedder: Embedder, lists: Piece[][]) {
  const texts = unique(lists.flat().map(({ content }) => content));
  const vectors = new Map((await embedder.embed(texts)).map((vector, index) => [texts[index], vector]));
  return lists.map((pieces) => {
    const failure = pieces.map(({ content }) => vectors.get(content)).find((vector) => vector instanceof CallFailure);
    return failure ?? pieces.map((piece) => ({ ...piece, vector: vectors.get(piece.content) as Float32Array }));
  });
}

export async function embedTexts(embedder: Embedder, texts: string[]): Promise<(Chunk[] | CallFailure)[]> {
  return embedPieces(embedder, await splitIntoChunks(texts));
}

export async function widthOf(embedder: Embedder): Promise<number | CallFailure> {
  const [vector] = await embedder.embed([PROBE_TEXT]);
  return vector instanceof CallFailure ? vector : vector!.length;
}
