import type OpenAI from 'openai';
import { allFinished, halves, pack, sum } from '../collections.ts';
import { EXIT } from '../errors.ts';
import { lengthOf, normalize, wholeVector } from '../rules/vectors.ts';
import type { Settings } from '../settings/load-settings.ts';
import { describeProvider, type Provider } from '../settings/providers.ts';
import type { Budget } from './budget.ts';
import { type Embedder, type Embedding, modelIdentity } from './embedder.ts';
import { CallFailure, WrongWidth } from './failures.ts';
import { PROBE_TEXT } from './probe-inputs.ts';
import { type QuirkMemory, Quirks } from './quirks.ts';
import { post, statusOf } from './request.ts';
import { RequestQueue } from './request-queue.ts';
import { estimateTokens, fewestTokens } from './tokens.ts';

interface Reply {
  data: ({ index?: number; embedding?: string | unknown[] } | null)[];
  usage: { prompt_tokens?: number; cost?: number };
}

interface Form {
  encoding: 'base64' | 'float';
  dimensions: number | null;
}

const INPUTS_PER_REQUEST = { fewest: 32, most: 256 };
const TOKENS_PER_REQUEST = 50_000;
const SHORTEST_TO_HALVE = 100;
const NEVER_CUT = 1000;
const TOKENS_THAT_ALWAYS_FIT = 256;

export class ProviderEmbedder implements Embedder {
  readonly name: string;
  private readonly requests: RequestQueue;
  private readonly quirks: Quirks<Form>;
  private width: number | undefined;

  constructor(
    private readonly provider: Provider,
    private readonly settings: Settings,
    private readonly budget: Budget,
    private readonly signal?: AbortSignal,
    memory?: QuirkMemory,
  ) {
    this.name = modelIdentity(provider.model);
    this.requests = new RequestQueue(provider, settings, signal);
    const width = settings.CEMS_EMBEDDING_DIMENSION;
    this.quirks = new Quirks<Form>(
      // A model that refuses one width may take another.
      `${describeProvider(provider)}, ${width ?? 'its own'} dimensions`,
      { encoding: ['base64', 'float'], dimensions: width ? [width, null] : [null] },
      provider,
      memory,
    );
  }

  async embed(texts: string[]): Promise<Embedding[]> {
    const even = Math.ceil(texts.length / this.settings.CEMS_LLM_CONCURRENCY);
    const size = Math.min(INPUTS_PER_REQUEST.most, Math.max(INPUTS_PER_REQUEST.fewest, even));
    const batches = pack(texts, estimateTokens, TOKENS_PER_REQUEST, size);
    const send = (client: OpenAI, input: string[]) => this.requestOrBlameLength(client, input);
    const settled = await allFinished(batches.map((batch) => this.requests.settle(batch, send)));
    return allFinished(settled.flat().map((result, index) => this.inHalvesIfTooLong(result, texts[index]!)));
  }

  givenLength = (vector: Float32Array) => givenLengths.get(vector);

  /** Some models take less than a chunk. The mean of its halves stands for it, so that none of the text is left out. */
  private async inHalvesIfTooLong(result: Embedding, text: string): Promise<Embedding> {
    if (!(result instanceof CallFailure && result.tooLarge && text.length >= SHORTEST_TO_HALVE)) return result;
    const parts = halves([...text]).map((characters) => characters.join(''));
    const vectors = await this.embed(parts);
    const failure = vectors.find((vector) => vector instanceof CallFailure);
    if (failure) return failure;
    return wholeVector(parts.map((content, index) => ({ content, vector: vectors[index] as Float32Array }))) ?? result;
  }

  /** Some servers crash on a text that is too long. It is the text's fault if it fails again after a short one works. */
  private async requestOrBlameLength(client: OpenAI, input: string[]): Promise<Float32Array[]> {
    if (input.length > 1 || estimateTokens(input[0]!) <= TOKENS_THAT_ALWAYS_FIT) return this.request(client, input);
    const unlessCrashing = (texts: string[]) =>
      this.request(client, texts).catch((error) => (statusOf(error) === 500 ? undefined : Promise.reject(error)));
    const vectors =
      (await unlessCrashing(input)) ?? (await this.request(client, [PROBE_TEXT]).then(() => unlessCrashing(input)));
    if (!vectors) throw new CallFailure('The provider fails on a text of this length.', 'input', true);
    return vectors;
  }

  private async request(client: OpenAI, input: string[]): Promise<Float32Array[]> {
    const { data, counted } = await this.quirks.send(
      (form) => this.postEmbeddings(client, input, form),
      (form) => this.postEmbeddings(client, [PROBE_TEXT], form),
    );
    // Ollama cuts an input that is too long, and says nothing.
    if (input.some(({ length }) => length > NEVER_CUT) && counted < sum(input.map(fewestTokens)))
      throw new CallFailure('The provider cut a text short before embedding it.', 'input', true);
    return this.read(data, input.length);
  }

  private postEmbeddings(client: OpenAI, input: string[], { encoding, dimensions }: Form) {
    const { model } = this.provider;
    const tokens = sum(input.map(estimateTokens));
    return this.budget.spend('embedding', tokens, tokens, async (_, used) => {
      Object.assign(used, { embedded_inputs: input.length, embedding_tokens: tokens });
      const body = { model, input, dimensions: dimensions ?? undefined, encoding_format: encoding };
      const { data, usage } = await post<Reply>(client, '/embeddings', body, this.signal);
      const counted = usage?.prompt_tokens || tokens;
      Object.assign(used, { embedding_tokens: counted, cost: usage?.cost });
      // This is how some models refuse base64.
      if (!Array.isArray(data) || !data.some((entry) => entry?.embedding?.length))
        throw Object.assign(rejected('there are none'), { status: 422 });
      return { data, counted };
    });
  }

  private read(data: Reply['data'], count: number): Float32Array[] {
    if (data.length !== count) throw rejected('their number is not that of the inputs');
    const byIndex = new Map(data.map((entry, position) => [entry?.index ?? position, decode(entry?.embedding)]));
    const vectors = data.map((_, index) => byIndex.get(index));
    if (!vectors.every((vector) => vector !== undefined)) throw rejected('one is missing, zero or not finite');
    this.width ??= vectors[0]?.length;
    if (vectors.some(({ length }) => length !== this.width)) throw rejected('their widths differ');
    const wanted = this.settings.CEMS_EMBEDDING_DIMENSION ?? this.width;
    if (this.width === wanted) return vectors;
    const remedy = 'Correct or unset CEMS_EMBEDDING_DIMENSION.';
    throw new WrongWidth(`${this.name} gives ${this.width} dimensions, not ${wanted}. ${remedy}`, EXIT.usage);
  }
}

const rejected = (check: string) =>
  new CallFailure(`The embeddings were rejected: ${check}. Check CEMS_EMBEDDING_MODEL and the provider.`, 'unsure');

const givenLengths = new WeakMap<Float32Array, number>();

function scaled(vector: Float32Array): Float32Array | undefined {
  const length = lengthOf(vector);
  if (Math.abs(length - 1) >= 1e-6) givenLengths.set(vector, length);
  return normalize(vector);
}

/** Servers answer in base64 or in plain numbers, whichever was asked for. */
function decode(embedding: unknown): Float32Array | undefined {
  if (Array.isArray(embedding))
    return scaled(Float32Array.from(embedding, (value) => (typeof value === 'number' ? value : NaN)));
  const bytes = new Uint8Array(Buffer.from(typeof embedding === 'string' ? embedding : '', 'base64'));
  return bytes.length % 4 === 0 ? scaled(new Float32Array(bytes.buffer)) : undefined;
}
