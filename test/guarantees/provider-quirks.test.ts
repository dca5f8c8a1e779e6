import { beforeEach, expect, test } from 'vitest';
import { add } from '../../src/transfer/add.ts';
import { skipWaits } from '../support/clock.ts';
import { COVERED, covered } from '../support/examples.ts';
import { lengthenHeadStart } from '../support/head-start.ts';
import { embedded, onTask } from '../support/jobs.ts';
import { failure } from '../support/models.ts';
import { note, range } from '../support/notes.ts';
import { answerTask } from '../support/simulated-provider.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

lengthenHeadStart();

beforeEach(skipWaits);

describeStores('what a model refuses', (world) => {
  test('is remembered by the store for other processes, by model, and for a month', async () => {
    onTask(world, 'judge_pairs', ({ body }) =>
      'temperature' in body ? failure(400, 'Leave the dial alone.') : undefined,
    );
    let round = 0;
    const refusalsIn = async (run) => {
      await world.pair(...covered(++round), 0.9);
      world.provider.requests = [];
      await run();
      expect(await world.texts()).toHaveLength(round);
      return world.asked().filter(({ body }) => 'temperature' in body).length;
    };

    expect(await refusalsIn(() => world.consolidate())).toBe(2);
    expect(await refusalsIn(() => world.runCems(['maintenance', '--job', 'consolidation']))).toBe(0);
    expect(await refusalsIn(() => world.consolidate({ env: { CEMS_LLM_MODEL: 'another' } }))).toBe(2);
    await world.passDays(31);
    expect(await refusalsIn(() => world.consolidate())).toBe(2);
  });
});

describeStores(
  'what real providers do',
  (world) => {
    test('a model that is always cut off is given up on early', async () => {
      await world.pairs(60, covered, 0.9);
      onTask(world, 'judge_pairs', () => ({ finish_reason: 'length' }));

      const report = await world.consolidate({ env: { CEMS_LLM_CONCURRENCY: '2' } });

      expect(report).toMatchObject({ exit_code: 3, error: expect.stringContaining('CEMS_LLM_CONTEXT_TOKENS') });
      expect(world.asked().length).toBeLessThan(40);
    });

    test('a pair that was parked for failing is tried again in a larger context', async () => {
      await world.pair(...COVERED, 0.9);
      onTask(world, 'judge_pairs', () => ({ finish_reason: 'length' }));
      for (const _ of range(3)) await world.consolidate();
      world.heal();

      expect((await world.consolidate()).results).toMatchObject({ parked: 1 });
      const { results } = await world.consolidate({ env: { CEMS_LLM_CONTEXT_TOKENS: '32000' } });
      expect(results).toMatchObject({ parked: 0, duplicates_merged: 1 });
    });

    test.each([
      [
        'a shared context that runs out',
        () => world.asked().length === 1 && failure(500, 'Context size has been exceeded.'),
        4,
      ],
      ['a request above the rate limit', ({ input }) => input.pairs.length > 2 && failure(429, 'Request too large'), 2],
    ])('%s is got around', async (_, reply, lastBatch) => {
      await world.pairs(4, covered, 0.9);
      onTask(world, 'judge_pairs', (request) => reply(request) || undefined);

      expect(await world.consolidate()).toMatchObject({ exit_code: 0, results: { duplicates_merged: 4 } });
      expect(world.asked('judge_pairs').at(-1).input.pairs).toHaveLength(lastBatch);
    });

    test('a model that the key may not use is not blamed on the key', async () => {
      await world.pair(...COVERED, 0.9);
      onTask(world, 'judge_pairs', () => failure(403, 'No access.', { code: 'model_not_found' }));

      expect((await world.consolidate()).error).toMatch(/does not serve this model/);
    });

    test('the schema is strict and is in the prompt too, and a reported cost is added up', async () => {
      await world.pair(...COVERED, 0.9);
      onTask(world, 'judge_pairs', (request) => {
        const message = { content: JSON.stringify(answerTask(world.provider, request)) };
        return { body: { choices: [{ finish_reason: 'stop', message }], usage: { cost: 0.25 } } };
      });

      expect((await world.consolidate()).usage.cost).toBe(0.25);

      const { response_format, messages } = world.asked()[0].body;
      const { schema } = response_format.json_schema;
      for (const { properties, ...rest } of [schema, schema.properties.verdicts.items]) {
        expect(rest).toEqual({ type: 'object', required: Object.keys(properties), additionalProperties: false });
        for (const field of Object.keys(properties)) expect(messages[0].content).toContain(`"${field}"`);
      }
    });

    test('a text that the embedder silently cuts is embedded in parts', async () => {
      const content = range(70).map(note).join(' ');
      const cut = { data: [{ embedding: Array(WIDTH).fill(1) }], usage: { prompt_tokens: 128 } };
      onTask(world, 'embeddings', ({ input }) => (input.includes(content) ? { body: cut } : undefined));

      await add(await world.context(), { content });

      expect(embedded(world).slice(-2).join('')).toBe(content);
    });

    test("the SDK's own environment does not reach the provider, with a long timeout too", async () => {
      await world.pair(...COVERED, 0.9);
      const env = {
        OPENAI_CUSTOM_HEADERS: 'X-Secret: swordfish',
        OPENAI_ORG_ID: 'swordfish',
        CEMS_LLM_TIMEOUT_SECONDS: '900',
      };

      await world.runCems(['maintenance', '--job', 'consolidation'], { env });

      expect(await world.texts()).toEqual([COVERED[1]]);
      expect(JSON.stringify(world.provider.requests)).not.toContain('swordfish');
    });
  },
  SERVER_SHAPES,
);
