import { describe, expect, test } from 'vitest';
import { expectFailure } from '../support/cli.ts';
import { covered } from '../support/examples.ts';
import { said } from '../support/jobs.ts';
import { failure, modelsBehind } from '../support/models.ts';
import { note, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

const EMPTY_BALANCE = failure(400, 'Your credit balance is too low to use this API.');
const UNKNOWN_WORDING = failure(400, 'Das geht so nicht.');
const SEQUENTIAL = { CEMS_LLM_CONCURRENCY: '1' };

describe.each([
  ['chat', (models) => models.judge(60, SEQUENTIAL)],
  ['embeddings', (models) => models.embed(range(600).map(note), SEQUENTIAL)],
])('a provider of %s', (_, sendRequests) => {
  test.each([
    ['an empty balance', EMPTY_BALANCE, /no credit.*HTTP 400/],
    ['a billing code', failure(400, 'Stopped.', { code: 'billing_hard_limit_reached' }), /no credit/],
    ['a usage limit', failure(400, 'You have reached your usage limits.'), /no credit/],
    ['an empty balance inside HTTP 200', { body: { error: 'Insufficient funds' } }, /no credit/],
    ['an empty balance as HTTP 429', failure(429, 'Insufficient balance, please recharge.'), /no credit/],
    ['a bad key', failure(400, 'Incorrect API key provided.'), /refused the key.*HTTP 400.*_API_KEY/],
    ['a bad key in a list', { status: 400, body: [{ error: { message: 'API key not valid.' } }] }, /refused the key/],
    ['a bad key in plain text', { status: 400, body: 'authentication failed' }, /refused the key/],
  ])('that reports %s stops the run with that cause', async (_, reply, expectedMessage) => {
    const models = await modelsBehind(() => reply);

    await expect(sendRequests(models)).rejects.toMatchObject({
      exitCode: 1,
      message: expect.stringMatching(expectedMessage),
    });
    expect(models.provider.requests.length).toBeLessThanOrEqual(3);
    expect(models.learnt.size).toBe(0);
  });

  test('that rejects everything in unknown words gets few requests', async () => {
    const models = await modelsBehind(() => UNKNOWN_WORDING);

    const messages = new Set((await sendRequests(models)).map((result) => result.message ?? result));

    expect([...messages]).toEqual([expect.stringMatching(/rejects every request.*balance.*_API_KEY/)]);
    expect(models.provider.requests.length).toBeLessThanOrEqual(9);
  });

  test('whose balance runs out during the run stops it too', async () => {
    const models = await modelsBehind(() => (models.provider.requests.length > 1 ? EMPTY_BALANCE : undefined));

    await expect(sendRequests(models)).rejects.toThrow(/no credit/);
    expect(models.provider.requests).toHaveLength(4);
  });
});

test('a refusal that quotes a memory about a balance fails only that memory', async () => {
  const text = 'My credit balance is too low.';
  const { embed } = await modelsBehind(({ input }) =>
    input.includes(text) ? failure(400, `Blocked: ${text}`) : undefined,
  );

  expect(await embed(['tea', text])).toMatchObject([
    expect.any(Float32Array),
    { message: expect.stringMatching(/rejected the request/) },
  ]);
});

test('a refused parameter is dropped even if the refusal mentions a key', async () => {
  const { judge } = await modelsBehind(({ body }) =>
    'temperature' in body ? failure(400, 'Unknown key "temperature".') : undefined,
  );

  expect(await judge()).toEqual(['duplicate']);
});

describeStores('HTTP 400 for every request', (storeFixture) => {
  test('for an empty balance gives exit code 1 and the cause', async () => {
    await storeFixture.pairs(40, covered, 0.9);
    storeFixture.provider.intercept = ({ task }) => (task === 'embeddings' ? undefined : EMPTY_BALANCE);

    expectFailure(await storeFixture.cems(['maintenance', '--job', 'consolidation']), 1, /no credit/);
    // At most one request in each slot, and two probes.
    expect(storeFixture.asked().length).toBeLessThanOrEqual(16 + 2);
  });

  test('in unknown words quarantines nothing, even if each run had a response first', async () => {
    const { provider } = storeFixture;
    await storeFixture.pairs(100, covered, 0.9);
    for (let run = 0; run < 4; run++) {
      provider.requests = [];
      provider.intercept = ({ task }) =>
        task !== 'embeddings' && storeFixture.asked().length > 1 ? UNKNOWN_WORDING : undefined;

      const report = await storeFixture.consolidate({ env: SEQUENTIAL });

      expect(report.exit_code).toBe(3);
      expect(said(report)).toMatch(/rejects every request/);
      expect(storeFixture.asked().length).toBeLessThan(20);
    }
    expect(await storeFixture.query('select from cems_answers where failures > 0')).toEqual([]);
    storeFixture.heal();

    expect((await storeFixture.consolidate()).exit_code).toBe(0);
    expect(await storeFixture.texts()).toHaveLength(100);
  });
});
