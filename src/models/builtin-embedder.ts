import { yieldToEventLoop } from '../collections.ts';
import { normalize } from '../rules/vectors.ts';
import { normalized } from '../rules/words.ts';
import type { Embedder } from './embedder.ts';

/** Its vectors are stored, so any change to how they are made needs a new name. */
export const BUILTIN_MODEL = 'built-in-lexical-1';

export const TRY_LOCAL =
  'the built-in embedder finds similar wording, not similar meaning; CEMS_EMBEDDING_MODEL=local finds both, with no key and one download of 24 MB';

const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+|\p{S}|#/gu;

/** Hashes words, their letter triples and their pairs. It finds similar wording, not similar meaning. */
export function builtinEmbedder(width = 384): Embedder {
  return {
    name: BUILTIN_MODEL,
    async embed(texts) {
      const vectors: Float32Array[] = [];
      for (const text of texts) {
        vectors.push(lexicalVector(text, width));
        await yieldToEventLoop();
      }
      return vectors;
    },
  };
}

function lexicalVector(text: string, width: number): Float32Array {
  const vector = new Float32Array(width);
  const add = (feature: string, weight: number) => {
    const hash = fnv1a(feature);
    vector[(hash >>> 1) % width]! += hash & 1 ? weight : -weight;
  };
  const words = (normalized(text).toLowerCase().match(WORD) ?? [text]).filter((word) => word !== 'the');
  words.forEach((word, index) => {
    // Short words are the common ones in most languages.
    const weight = /^[a-z]{1,3}$/.test(word) ? 0.4 : 1;
    const padded = ` ${word} `;
    add(word, weight * 0.6);
    for (let start = 0; start < word.length; start++)
      add(`~${padded.slice(start, start + 3)}`, weight / Math.sqrt(word.length));
    if (index > 0) add(`${words[index - 1]} ${word}`, 0.3);
  });
  return normalize(vector) ?? normalize(vector.fill(1))!;
}

function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}
