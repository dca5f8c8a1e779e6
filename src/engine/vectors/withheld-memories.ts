// Decides which stored texts are withheld from an embedding provider.
import { idsOf, slices } from '../../collections.ts';
import { contentHoldsSecret, labelHoldsSecret } from '../../rules/secret-labels.ts';
import { holdsSecret } from '../../rules/secrets.ts';
import { vectorOf } from '../../rules/vectors.ts';
import type { Store } from '../../store/db/store.ts';
import { readWithChunks } from '../../store/vectors/chunks.ts';
import { type EmbeddingInput, readEmbeddingInputs } from '../../store/vectors/embedding-inputs.ts';
import { hasLexicalVector } from './lexical-fallback.ts';

const PAGE_SIZE = 1000;

/** Returns those of `ids` that hold a secret, without their texts. */
export async function findSecretMemories(store: Store, ids: string[]) {
  // LangGraph embeds a row's whole value, which includes the metadata that the mirror keeps as the project.
  const embedsMetadata = store.mirror?.vectors?.shared === false;
  const secretMemories: Pick<EmbeddingInput, 'id' | 'hasStaleEmbedding'>[] = [];
  for (const page of slices(ids, PAGE_SIZE)) {
    for (const { content, project, ...memory } of await readEmbeddingInputs(store, page)) {
      if ((await contentHoldsSecret(content, project)) || (embedsMetadata && (await labelHoldsSecret(project ?? ''))))
        secretMemories.push(memory);
    }
  }
  return secretMemories;
}

/** Returns those of `ids` that hold a secret and have a usable vector of a model, so that embedding them would only verify it. */
export async function findSecretsWithUsableVectors(store: Store, ids: string[]): Promise<Set<string>> {
  const candidates = (await findSecretMemories(store, ids)).filter(({ hasStaleEmbedding }) => !hasStaleEmbedding);
  const usableIds = new Set<string>();
  for (const page of slices(idsOf(candidates), PAGE_SIZE)) {
    for (const { id, content, chunks } of await readWithChunks(store, page))
      if (vectorOf(content, chunks) && !(await hasLexicalVector(chunks[0]!))) usableIds.add(id);
  }
  return usableIds;
}

interface Sample {
  content: string;
  vector: Float32Array;
  /** The whole text, if `content` is a chunk of it. */
  documentText?: string;
}

/** An application may embed a text inside JSON, whose escapes would hide a quoted value from the scan. */
const unescapeJson = (text: string) => text.replaceAll('\\"', '"').replaceAll('\\n', '\n');

/** Returns the first `count` samples that may be sent to a provider, and whose vectors a provider can have made. */
export async function selectSendableSamples(samples: Sample[], count: number): Promise<Sample[]> {
  const sendable: Sample[] = [];
  for (const sample of samples) {
    if (sendable.length === count) break;
    const text = sample.documentText ?? sample.content;
    const isSecret = (await holdsSecret(text)) || (await holdsSecret(unescapeJson(text)));
    if (!isSecret && !(await hasLexicalVector(sample))) sendable.push(sample);
  }
  return sendable;
}
