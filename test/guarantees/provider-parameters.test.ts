import { beforeEach, describe, expect, test } from 'vitest';
import { connectModels } from '../../src/models/models.ts';
import { skipWaits } from '../support/clock.ts';
import { lengthenHeadStart } from '../support/head-start.ts';
import { failure, modelsBehind } from '../support/models.ts';
import { note, range } from '../support/notes.ts';
import { settingsFrom } from '../support/settings.ts';
import { answerTask } from '../support/simulated-provider.ts';

lengthenHeadStart();

beforeEach(skipWaits);

const BEST = ['json_schema', 'max_tokens', 'reasoning_effort', 'temperature'];
const duplicates = (count) => Array(count).fill('duplicate');

/** The optional parts of a chat request. */
const partsOf = ({ model: _, messages: __, response_format, ...rest }) =>
  [...Object.keys(rest), ...(response_format ? [response_format.type] : [])].sort();

/** It names no parameter, so only trying can tell. */
const refusing =
  (parts, reply = failure(400, 'Diese Anfrage geht so nicht.')) =>
  ({ body }) =>
    partsOf(body).some((part) => parts.includes(part)) ? reply : undefined;

describe('a chat model that refuses', () => {
  test.each([
    [[], []],
    [['temperature'], []],
    [['reasoning_effort'], []],
    [['max_tokens'], ['max_completion_tokens']],
    [['json_schema'], ['json_object']],
    [['json_schema', 'json_object'], []],
    [['json_schema', 'max_completion_tokens'], ['json_object']],
    [['temperature', 'max_tokens'], ['max_completion_tokens']],
    [[...BEST, 'json_object', 'max_completion_tokens'], []],
  ])('%j is found out on one request, keeps the rest, and is remembered', async (refused, instead) => {
    const { judge, bodies } = await modelsBehind(refusing(refused));
    const expected = [...BEST.filter((part) => !refused.includes(part)), ...instead].sort();

    expect(await judge(48)).toEqual(duplicates(48));

    const probes = bodies().filter((body) => `${partsOf(body)}` !== `${expected}`);
    expect(new Set(probes.map(({ messages }) => messages[1].content)).size).toBeLessThanOrEqual(1);
    expect(await judge(48)).toEqual(duplicates(48));
    expect(bodies().map(partsOf)).toEqual(Array(16).fill(expected));
  });

  test.each([
    ['HTTP 404', failure(404, 'Nobody offers that combination.')],
    ['HTTP 422', { status: 422, body: { detail: [{ type: 'extra_forbidden' }] } }],
    ['an error inside HTTP 200', { body: { error: { code: 400, message: 'Sampling is fixed.' } } }],
    ['an error with no status inside HTTP 200', { body: { error: 'Sampling is fixed.' } }],
  ])('with %s is adapted to as well', async (_, reply) => {
    const { judge } = await modelsBehind(refusing(['temperature'], reply));

    expect(await judge()).toEqual(duplicates(1));
  });

  test('one text teaches nothing, and costs few probes', async () => {
    const poisoned = ({ input }) => JSON.stringify(input).includes('Crate 7 ');
    const { judge, bodies, provider } = await modelsBehind((request) =>
      poisoned(request) ? failure(400, 'temperature is not supported on such a topic') : undefined,
    );

    expect((await judge(20, { CEMS_LLM_CONCURRENCY: '1' })).filter((reply) => reply === 'duplicate')).toHaveLength(19);
    expect(provider.requests.length).toBeLessThan(30);

    await judge();
    expect(bodies().map(partsOf)).toEqual([BEST]);
  });

  test('once and by chance teaches nothing', async () => {
    const faults = [failure(400, 'Hiccup.')];
    const { judge, bodies } = await modelsBehind(() => faults.pop());
    await judge();

    await judge();

    expect(bodies().map(partsOf)).toEqual([BEST]);
  });

  test('something else later is learnt afresh, on one request', async () => {
    const { judge, bodies, provider } = await modelsBehind(refusing(['max_tokens', 'temperature']));
    await judge();
    provider.intercept = refusing(['max_completion_tokens']);

    expect(await judge(48)).toEqual(duplicates(48));
    expect(bodies().length).toBeLessThanOrEqual(33);

    await judge();
    expect(bodies().map(partsOf)).toEqual([BEST]);
  });

  test('is not probed past --max-calls, and a search that is cut short keeps its answer but no lesson', async () => {
    const { judge, bodies, learnt } = await modelsBehind(refusing(['max_tokens']));

    expect(await judge(1, { maxCalls: 2 })).toEqual([expect.stringContaining('--max-calls')]);
    expect(bodies()).toHaveLength(2);
    expect(await judge(1, { maxCalls: 4 })).toEqual(duplicates(1));
    expect(learnt.size).toBe(0);
  });
});

describe('a thinking model', () => {
  const SHOWN = {
    'in a field of its own': (answer) => answer,
    'in its reply': (answer) => `<think>Hm.${answer && `</think>${answer}`}`,
  };

  async function thinker(tokens, show, context = Infinity) {
    const models = await modelsBehind((request) => {
      const { max_tokens: cap = context - request.promptTokens } = request.body;
      if (request.promptTokens + cap > context) return failure(400, 'That would not fit.');
      const answer = JSON.stringify(answerTask(models.provider, request));
      const content = show(answer.slice(0, Math.max(0, cap - tokens) * 4));
      const needed = tokens + answer.length / 4;
      const choices = [{ message: { content }, finish_reason: needed > cap ? 'length' : 'stop' }];
      return { body: { choices, usage: { completion_tokens: Math.min(cap, needed) } } };
    });
    return models;
  }

  test.each(Object.keys(SHOWN))('that thinks for 3,000 tokens %s answers, and next time at once', async (where) => {
    const { judge, bodies } = await thinker(3000, SHOWN[where]);

    expect(await judge(20, { CEMS_LLM_CONCURRENCY: '1' })).toEqual(duplicates(20));
    expect(await judge(20, { CEMS_LLM_CONCURRENCY: '1' })).toEqual(duplicates(20));
    expect(bodies()).toMatchObject([{ reasoning_effort: 'low' }]);
  });

  test.each([
    ['is cut off in mid-answer', 1180, Infinity],
    ['really has only 4,096 tokens', 3000, 4096],
  ])('that %s answers too', async (_, tokens, context) => {
    const { judge } = await thinker(tokens, SHOWN['in a field of its own'], context);

    expect(await judge()).toEqual(duplicates(1));
  });

  test('stays within a context that is set', async () => {
    const { judge, provider } = await thinker(3000, SHOWN['in its reply']);

    expect(await judge(1, { CEMS_LLM_CONTEXT_TOKENS: '4096' })).toEqual(duplicates(1));
    for (const { body, promptTokens } of provider.requests)
      expect(promptTokens + body.max_tokens).toBeLessThanOrEqual(4096);
  });

  test.each([
    ['https://acme.openai.azure.com/openai/v1', 32_000],
    ['https://api.anthropic.com/v1', 32_000],
    ['https://generativelanguage.googleapis.com/v1beta/openai', 32_000],
    ['https://api.deepseek.com/v1', 32_000],
    ['https://openrouter.ai/api/v1', 32_000],
    ['https://ollama.example.com/v1', 4096],
    ['http://localhost:11434/v1', 4096],
  ])('at %s is taken to have a context of %i', (url, tokens) => {
    expect(connectModels(settingsFrom({ OPENAI_BASE_URL: url, CEMS_LLM_MODEL: 'any' })).chat.contextTokens).toBe(
      tokens,
    );
  });
});

describe('an embedding model', () => {
  const TEXTS = range(600).map(note);
  const widths = (vectors) => [...new Set(vectors.map(({ length, message }) => length ?? message))];

  test.each([
    ['refuses base64', failure(400, 'Only numbers are spoken here.')],
    ['has no data for base64', { body: { object: 'list' } }],
    ['has empty vectors for base64', { body: { data: [{ index: 0, embedding: null }] } }],
  ])('that %s is asked for floats, and still for its width', async (_, reply) => {
    const { embed, bodies } = await modelsBehind(({ body }) => (body.encoding_format === 'base64' ? reply : undefined));
    const env = { CEMS_EMBEDDING_DIMENSION: '16' };

    expect(widths(await embed(TEXTS, env))).toEqual([16]);
    expect(bodies().filter(({ encoding_format }) => encoding_format === 'base64')).toHaveLength(2);

    await embed(['tea'], env);
    expect(bodies()).toMatchObject([{ encoding_format: 'float', dimensions: 16 }]);
  });

  test('that refuses one width is asked without it, and still for another', async () => {
    const { embed, bodies } = await modelsBehind(({ body }) =>
      body.dimensions > 16 ? failure(400, 'No.') : undefined,
    );

    expect(widths(await embed(['tea'], { CEMS_EMBEDDING_DIMENSION: '32' }))).toEqual([32]);
    await embed(['tea'], { CEMS_EMBEDDING_DIMENSION: '32' });
    expect(bodies()).toEqual([{ model: expect.any(String), input: ['tea'], encoding_format: 'base64' }]);
    await expect(embed(['tea'], { CEMS_EMBEDDING_DIMENSION: '64' })).rejects.toThrow(/gives 32 dimensions, not 64/);
    expect(widths(await embed(['tea'], { CEMS_EMBEDDING_DIMENSION: '16' }))).toEqual([16]);
  });

  test.each([
    [
      'out of order',
      [
        { index: 1, embedding: [0, 2] },
        { index: 0, embedding: [3, 0] },
      ],
    ],
    ['with no index', [{ embedding: [3, 0] }, { embedding: [0, 2] }]],
  ])('that answers base64 with plain floats, %s, is understood', async (_, data) => {
    const { embed } = await modelsBehind(() => ({ body: { data } }));

    expect(await embed(['tea', 'rice'])).toEqual([Float32Array.of(1, 0), Float32Array.of(0, 1)]);
  });

  test('is sent no more inputs or tokens at once than any provider takes', async () => {
    const { embed, provider } = await modelsBehind();
    provider.embed = () => [1, 0];

    await embed([...range(2100).map(note), ...Array(400).fill('clay '.repeat(640))], { CEMS_LLM_CONCURRENCY: '1' });

    for (const { input, promptTokens } of provider.requests) {
      expect(input.length).toBeLessThanOrEqual(2048);
      expect(promptTokens).toBeLessThanOrEqual(300_000);
    }
  });

  test('that crashes on long texts, in any words, gets their halves', async () => {
    const { embed } = await modelsBehind(({ input }) =>
      input.some(({ length }) => length > 2000) ? failure(500, 'ubatch overrun') : undefined,
    );
    const texts = range(12).map((n) => `${note(n)} `.repeat(80).slice(0, 3000));

    expect(widths(await embed(texts))).toEqual([32]);
  });

  test('that crashes on everything is not given halves', async () => {
    const { embed, bodies } = await modelsBehind(() => failure(500, 'ubatch overrun'));

    expect(widths(await embed(['clay '.repeat(600)]))).toEqual([expect.stringContaining('HTTP 500')]);
    expect(bodies()).toHaveLength(4);
  });
});
