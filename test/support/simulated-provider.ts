import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { findingOnDecoy } from './decoys.ts';
import {
  bagOfWords,
  checkByWords,
  condenseInTwos,
  joinSentences,
  judgeByWords,
  normalized,
} from './simulated-models.ts';

export interface ProviderRequest {
  /** `judge_pairs`, `merge_memories`, `condense_memories`, `check_claims` or `embeddings`. */
  task: string;
  /** The task's JSON document, or the list of texts to embed. */
  input;
  promptTokens: number;
  /** Set once it is answered. */
  completionTokens?: number;
  /** With latency: when it took a slot, and when it left it. */
  served?: { from: number; to: number };
  body;
  headers: IncomingHttpHeaders;
}

/** With `status` or `body`, a raw HTTP reply. Otherwise parts of a chat completion that replace the usual ones. */
export interface Interception {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  content?: string | object | null;
  finish_reason?: string;
  refusal?: string;
}

/** All of these can be reassigned on a running provider. One that returns nothing leaves the answer to the default. */
export interface Behaviours {
  width: number;
  /** 16 requests at once; chat takes 400 ms + 10 ms an output token, embeddings 150 ms + 1 ms an input. */
  latency: boolean;
  embed?(text: string, model: string): ArrayLike<number> | undefined;
  /** A relation, or a verdict whose missing fields get defaults. */
  judge?(a: string, b: string): string | object | undefined;
  merge?(memories: { text: string; date: string }[]): string | undefined;
  condense?(input): { text: string; sources: number[] }[] | undefined;
  /** A finding on a real claim, whose missing fields approve. Decoys are seen through, unless `credulous` is set. */
  check?(claim): { sound?: boolean; holds_for?: number[]; flaw?: string } | undefined;
  /** The second question approves everything. */
  credulous?: boolean;
  intercept?(request: ProviderRequest): Interception | undefined | Promise<Interception | undefined>;
}

export const SLOTS = 16;

const tokens = (text: string) => Math.ceil(text.length / 4);

/** An HTTP server on loopback that speaks the OpenAI protocol. */
export async function startProvider({ port = 0, ...behaviours }: Partial<Behaviours> & { port?: number } = {}) {
  const slots = new PQueue({ concurrency: SLOTS });
  const server = createServer(async (incoming, outgoing) => {
    const reply = await serve(incoming).catch((error) => ({ status: 400, body: { error: { message: `${error}` } } }));
    const { status = 200, headers, body = { error: { message: 'Simulated fault' } } }: Interception = reply;
    outgoing.writeHead(status, { 'content-type': 'application/json', ...headers });
    outgoing.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const provider = {
    width: 1536,
    latency: false,
    ...behaviours,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: [] as ProviderRequest[],
    /** Totals over `requests`, so emptying that list resets them. `promptTokens` counts chat only. */
    get usage() {
      const chats = this.requests.filter(({ task }) => task !== 'embeddings');
      const embeddings = this.requests.filter(({ task }) => task === 'embeddings');
      return {
        chatCalls: chats.length,
        promptTokens: chats.reduce((sum, { promptTokens }) => sum + promptTokens, 0),
        completionTokens: chats.reduce((sum, { completionTokens = 0 }) => sum + completionTokens, 0),
        embeddingCalls: embeddings.length,
        embeddedInputs: embeddings.reduce((sum, { input }) => sum + input.length, 0),
      };
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };

  async function serve(incoming): Promise<Interception> {
    const parse = { '/v1/embeddings': parseEmbeddings, '/v1/chat/completions': parseChat }[incoming.url];
    if (!parse) return { status: 404 };
    const body = JSON.parse(await readText(incoming));
    const request = { ...parse(body), body, headers: incoming.headers };
    provider.requests.push(request);

    const interception = (await provider.intercept?.(request)) ?? {};
    if (interception.status || interception.body !== undefined) return interception;
    const answer = () =>
      request.task === 'embeddings' ? embeddings(provider, request) : completion(provider, request, interception);
    if (!provider.latency) return { body: answer().body };
    return slots.add(async () => {
      // Working out the answer is part of the simulated time, not added to it.
      const started = performance.now();
      const { body, milliseconds } = answer();
      const serialized = JSON.stringify(body);
      await sleep(Math.max(0, started + milliseconds - performance.now()));
      request.served = { from: started, to: performance.now() };
      return { body: serialized };
    });
  }

  return provider;
}

function parseEmbeddings(body) {
  const input = [body.input].flat();
  if (input.length > 2048 || input.includes('')) throw new Error('input must be 1 to 2,048 non-empty strings');
  return { task: 'embeddings', input, promptTokens: tokens(input.join('')) };
}

function parseChat({ messages, response_format }) {
  const input = JSON.parse(messages.at(-1).content);
  return {
    task:
      response_format?.json_schema?.name ??
      (input.pairs
        ? 'judge_pairs'
        : input.groups
          ? 'merge_memories'
          : input.claims
            ? 'check_claims'
            : 'condense_memories'),
    input,
    promptTokens: tokens(messages.map((message) => message.content).join('')),
  };
}

function embeddings(behaviours: Behaviours, { input, body, promptTokens }: ProviderRequest) {
  const data = input.map((text, index) => {
    const chosen = behaviours.embed?.(text, body.model);
    let vector = chosen ?? bagOfWords(text, body.model, body.dimensions ?? behaviours.width);
    if (body.dimensions < vector.length) vector = normalized(Array.from(vector).slice(0, body.dimensions));
    const embedding =
      body.encoding_format === 'base64'
        ? Buffer.from(Float32Array.from(vector).buffer).toString('base64')
        : Array.from(vector);
    return { object: 'embedding', index, embedding };
  });
  const usage = { prompt_tokens: promptTokens, total_tokens: promptTokens };
  return { body: { object: 'list', model: body.model, data, usage }, milliseconds: 150 + input.length };
}

function completion(behaviours: Behaviours, request: ProviderRequest, interception: Interception) {
  const { content = answerTask(behaviours, request), finish_reason = 'stop', refusal = null } = interception;
  const text = typeof content === 'string' || content === null ? content : JSON.stringify(content);
  const [prompt_tokens, completion_tokens] = [request.promptTokens, tokens(text ?? '')];
  request.completionTokens = completion_tokens;
  const body = {
    id: 'chatcmpl-simulated',
    object: 'chat.completion',
    model: request.body.model,
    choices: [{ index: 0, message: { role: 'assistant', content: text, refusal }, finish_reason }],
    usage: { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
  };
  return { body, milliseconds: 400 + 10 * completion_tokens };
}

/** The reply that a request would get, for an `intercept` hook that wants to wrap or damage it. */
export function answerTask({ judge, merge, condense, check, credulous }: Behaviours, { task, input }: ProviderRequest) {
  switch (task) {
    case 'judge_pairs':
      return {
        verdicts: input.pairs.map(({ id, a, b }) => {
          const verdict = judge?.(a.text, b.text) ?? judgeByWords(a.text, b.text);
          const fields = typeof verdict === 'string' ? { relation: verdict } : verdict;
          return {
            id,
            reason: 'Simulated verdict.',
            relation: null,
            confidence: 0.9,
            covered_by: 'neither',
            ...fields,
          };
        }),
      };
    case 'merge_memories':
      return {
        merged: input.groups.map(({ id, memories }) => ({ id, text: merge?.(memories) ?? joinSentences(memories) })),
      };
    case 'condense_memories':
      return { items: condense?.(input) ?? condenseInTwos(input) };
    case 'check_claims':
      return {
        findings: input.claims.map((claim) => ({
          id: claim.id,
          flaw: '',
          sound: true,
          holds_for: claim.sources.map(({ id }) => id),
          ...(credulous ? {} : (findingOnDecoy(claim) ?? check?.(claim) ?? checkByWords(claim))),
        })),
      };
    default:
      throw new Error(`unknown task ${task}`);
  }
}
