import { beforeEach, expect, test } from 'vitest';
import { clock, skipWaits } from '../support/clock.ts';
import { failure, modelsBehind } from '../support/models.ts';
import { range } from '../support/notes.ts';

beforeEach(skipWaits);

const comeBackIn = (seconds, reply) => ({ ...reply, headers: { 'retry-after': `${seconds}` } });

test.each([
  ['a 429 that names no time', failure(429, 'Easy now.'), 61],
  ['a 429 that names a time above a minute', comeBackIn(90, failure(429, 'Easy now.')), 89],
  ['a 402 that names a time', comeBackIn(20, failure(402, 'Too much is reserved just now.')), 19],
])('%s is waited out', async (_, reply, seconds) => {
  const { judge } = await modelsBehind(() => (clock.waited < seconds * 1000 ? reply : undefined));

  expect(await judge()).toEqual(['duplicate']);
});

test('a 429 that never ends is given up on, with one layer of retries', async () => {
  const { judge, bodies } = await modelsBehind(() => failure(429, 'Easy now.'));

  expect(await judge()).toEqual([expect.stringMatching(/HTTP 429.*later run/)]);
  expect(bodies()).toHaveLength(9);
});

test.each([
  ['an empty balance', failure(402, 'Top up.'), /no credit/],
  ['a spent quota', comeBackIn(1, failure(429, 'Top up.', { type: 'insufficient_quota' })), /no credit/],
  ['a wrong key', failure(401, 'Who?'), /refused the key.*OPENAI_API_KEY/],
  ["a key's spending limit", failure(403, 'Allowance used up.'), /^(?!.*refused the key).*spending limit/],
])('%s stops the run at once, and says so', async (_, reply, message) => {
  const { judge, bodies } = await modelsBehind(() => reply);

  await expect(judge()).rejects.toMatchObject({ exitCode: 1, message: expect.stringMatching(message) });
  expect([bodies().length, clock.waited]).toEqual([1, 0]);
});

test.each([404, 410, 400])('a model that is gone, by HTTP %i, gets a message that models retire', async (status) => {
  const { judge, learnt } = await modelsBehind(() => failure(status, 'Never heard of it.'));

  const [message] = await judge().catch((error) => [error.message]);

  expect(message).toMatch(/gpt-6-luna.*retired.*CEMS_LLM_MODEL/);
  expect(learnt.size).toBe(0);
});

test('an unknown model is probed on one request only', async () => {
  const { judge, provider } = await modelsBehind(() => failure(404, 'Never heard of it.'));

  await expect(judge(48)).rejects.toMatchObject({ exitCode: 1 });
  expect(new Set(provider.requests.map(({ input }) => JSON.stringify(input))).size).toBe(1);
});

test('a provider with no embeddings gets the remedy', async () => {
  const { embed } = await modelsBehind(() => failure(404, 'No such door.'));

  await expect(embed(['tea'])).rejects.toThrow(/no embeddings.*CEMS_EMBEDDING_BASE_URL.*built-in-lexical-1/);
});

test('a reply that fails midway is no answer', async () => {
  const { judge } = await modelsBehind(() => ({ finish_reason: 'error' }));

  expect(await judge()).toEqual([expect.stringContaining('mid-reply')]);
});

test('a reply to a prompt that was silently cut is distrusted', async () => {
  const choices = [{ finish_reason: 'stop', message: { content: '{"verdicts":[]}' } }];
  const { judge } = await modelsBehind(() => ({ body: { choices, usage: { prompt_tokens: 20 } } }));

  expect(await judge()).toEqual([expect.stringMatching(/cut the prompt.*CEMS_LLM_CONTEXT_TOKENS/)]);
});

test('requests that time out in a queue are sent again', async () => {
  const { judge, bodies, provider } = await modelsBehind();
  await judge();
  provider.intercept = () => (bodies().length <= 2 ? new Promise(() => {}) : undefined);

  expect(await judge(6, { CEMS_LLM_TIMEOUT_SECONDS: '1' })).toEqual(range(6).map(() => 'duplicate'));
});
