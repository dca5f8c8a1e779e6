import dns from 'node:dns';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { loadSettings } from '../../src/settings/load-settings.ts';
import { explainDatabaseError } from '../../src/store/db/explain-error.ts';
import { scratchFolder } from '../support/cli.ts';
import { skipWaits } from '../support/clock.ts';
import { failure, modelsBehind } from '../support/models.ts';
import { settingsFrom } from '../support/settings.ts';
import { describeStores } from '../support/world.ts';

const LOCAL = 'http://127.0.0.1:11434/v1';
const OTHER = 'http://127.0.0.2:8081/v1';
const OPENAI = 'https://api.openai.com/v1';
const OPENROUTER = 'https://openrouter.ai/api/v1';

/** The names that a deployment of a 0.15 server can have, with values that it accepts. */
const SERVER_ENV = {
  POSTGRES_PASSWORD: 'change_me',
  OPENROUTER_API_KEY: 'sk-or-your-openrouter-key',
  CEMS_ADMIN_KEY: 'change_me',
  CEMS_LLM_API_KEY: 'ollama',
  CEMS_EMBEDDING_BASE_URL: '',
  CEMS_EMBEDDING_API_KEY: '',
  CEMS_EMBEDDING_BACKEND: 'openrouter',
  CEMS_WEEKLY_DAY: 'sun',
  ...Object.fromEntries(
    `AGENTIC_MODEL AGENTIC_MODEL_PULL SUMMARY_MODEL DEDUP_MODEL REFLECTION_MODEL DISTILLATION_MODEL DEFAULT_SCOPE
    ENABLE_QUERY_SYNTHESIS ENABLE_SCHEDULER ENABLE_GRAPH GRAPH_STORE HOT_ACCESS_THRESHOLD DUPLICATE_SIMILARITY_THRESHOLD
    SERVER_HOST SERVER_PORT STORAGE_DIR RETRIEVAL_LLM_TIMEOUT_SECONDS RETRIEVAL_LLM_MAX_TOKENS DEFAULT_MAX_TOKENS
    RETRIEVAL_LLM_MAX_CONCURRENCY RRF_ORIGINAL_WEIGHT RERANKER_BACKEND MCP_PUBLIC_URL MODE VERSION LLAMACPP_RERANK_URL`
      .split(/\s+/)
      .map((name) => [`CEMS_${name}`, '1']),
  ),
};

function writeSettingsFile(values) {
  const path = join(scratchFolder(), '.env');
  const lines = Object.entries(values).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(path, lines.join(''), { mode: 0o600 });
  return path;
}

describe("a server's provider settings", () => {
  test.each([
    [{ CEMS_LLM_BASE_URL: LOCAL, OPENROUTER_API_KEY: 'router' }, [LOCAL, undefined], [LOCAL, undefined]],
    [{ CEMS_LLM_BASE_URL: LOCAL, OPENAI_API_KEY: 'ai' }, [LOCAL, undefined], [LOCAL, undefined]],
    [{ CEMS_LLM_BASE_URL: LOCAL, CEMS_LLM_API_KEY: 'llm' }, [LOCAL, 'llm'], [LOCAL, 'llm']],
    [
      { CEMS_LLM_BASE_URL: LOCAL, OPENAI_BASE_URL: OTHER, OPENAI_API_KEY: 'ai' },
      [LOCAL, undefined],
      [LOCAL, undefined],
    ],
    [{ CEMS_LLM_BASE_URL: OPENROUTER, OPENROUTER_API_KEY: 'router' }, [OPENROUTER, 'router'], [OPENROUTER, 'router']],
    [{ CEMS_LLM_BASE_URL: OPENAI, OPENAI_API_KEY: 'ai' }, [OPENAI, 'ai'], [OPENAI, 'ai']],
    [{ CEMS_LLM_API_KEY: 'llm', OPENROUTER_API_KEY: 'router' }, [OPENROUTER, 'llm'], [OPENROUTER, 'llm']],
    [{ CEMS_LLM_API_KEY: 'llm', OPENAI_BASE_URL: LOCAL }, [LOCAL, undefined], [LOCAL, undefined]],
    [{ CEMS_LLM_BASE_URL: LOCAL, CEMS_EMBEDDING_API_KEY: 'embed' }, [LOCAL, undefined], [LOCAL, 'embed']],
    [
      { CEMS_LLM_BASE_URL: LOCAL, CEMS_LLM_API_KEY: 'llm', CEMS_EMBEDDING_BASE_URL: OTHER },
      [LOCAL, 'llm'],
      [OTHER, undefined],
    ],
    [
      {
        CEMS_LLM_BASE_URL: LOCAL,
        CEMS_LLM_API_KEY: 'llm',
        CEMS_EMBEDDING_BASE_URL: OPENROUTER,
        OPENROUTER_API_KEY: 'router',
      },
      [LOCAL, 'llm'],
      [OPENROUTER, 'router'],
    ],
    [{ CEMS_LLM_BASE_URL: LOCAL, CEMS_EMBEDDING_BACKEND: 'llamacpp_server' }, [LOCAL, undefined], [LOCAL, undefined]],
    [
      { OPENROUTER_API_KEY: 'router', CEMS_EMBEDDING_BACKEND: 'llamacpp_server', CEMS_LLAMACPP_API_KEY: 'llama' },
      [OPENROUTER, 'router'],
      ['http://localhost:8081/v1', 'llama'],
    ],
  ])('%j select these URLs and keys', (env, expectedChat, expectedEmbedding) => {
    const { chat, embedding } = settingsFrom(env);

    expect([chat.baseUrl, chat.key]).toEqual(expectedChat);
    expect([embedding.baseUrl, embedding.key]).toEqual(expectedEmbedding);
  });

  test.each([
    [{ CEMS_LLM_BASE_URL: LOCAL }, 'qwen/qwen3-32b', 'openai/text-embedding-3-small'],
    [{ CEMS_LLM_API_KEY: 'llm' }, 'qwen/qwen3-32b', 'openai/text-embedding-3-small'],
    [{ CEMS_LLM_BASE_URL: OPENAI }, 'gpt-6-luna', 'text-embedding-3-small'],
    [{ OPENROUTER_API_KEY: 'router' }, 'openai/gpt-6-luna', 'openai/text-embedding-3-small'],
    [{ CEMS_LLM_BASE_URL: LOCAL, CEMS_LLM_MODEL: 'gemma', CEMS_EMBEDDING_MODEL: 'small' }, 'gemma', 'small'],
  ])('%j select the models %s and %s', (env, chatModel, embeddingModel) => {
    expect(settingsFrom(env)).toMatchObject({ chat: { model: chatModel }, embedding: { model: embeddingModel } });
  });

  test.each(['sk-or-your-openrouter-key', 'sk-or-your-key-here'])('the placeholder %s selects no provider', (key) => {
    expect(settingsFrom({ OPENROUTER_API_KEY: key })).toMatchObject({ chat: undefined, embedding: undefined });
  });

  test('a refused key is named by its setting', async () => {
    const { judge, provider } = await modelsBehind(() => failure(401, 'Who?'));

    await expect(judge(1, { CEMS_LLM_BASE_URL: provider.url })).rejects.toThrow(/Check CEMS_LLM_API_KEY/);
  });
});

test.each([
  ['sat,sun', 6],
  ['mon-fri', 1],
  ['*', 0],
])('CEMS_WEEKLY_DAY=%s, which a server accepts, is day %i', (text, expectedDay) => {
  expect(settingsFrom({ CEMS_WEEKLY_DAY: text }).CEMS_WEEKLY_DAY).toBe(expectedDay);
});

test('only a name that no server reads is reported as unknown', () => {
  const configFile = writeSettingsFile({ ...SERVER_ENV, CEMS_COLOUR: 'blue' });

  expect(loadSettings({ env: {}, configFile }).unknownNames).toEqual(['CEMS_COLOUR']);
});

describe('a host name that does not resolve', () => {
  const createLookupError = (hostname) =>
    Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), { code: 'ENOTFOUND' });

  test.each([
    ['http://ollama:11434/v1', /"ollama".*Compose.*CEMS_LLM_BASE_URL=http:\/\/127\.0\.0\.1:11434\/v1/],
    ['http://models.invalid/v1', /^(?!.*Compose).*"models.invalid".*Check CEMS_LLM_BASE_URL/],
  ])('in %s gets its remedy', async (url, expectedMessage) => {
    skipWaits();
    const { judge, embed } = await modelsBehind();
    for (const name of ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy']) vi.stubEnv(name, '');
    const lookup = vi.spyOn(dns, 'lookup').mockImplementation((hostname, _, callback) => {
      process.nextTick(callback, createLookupError(hostname));
    });
    onTestFinished(() => {
      lookup.mockRestore();
      vi.unstubAllEnvs();
    });

    expect(await judge(1, { CEMS_LLM_BASE_URL: url })).toEqual([expect.stringMatching(expectedMessage)]);
    expect((await embed(['tea'], { CEMS_LLM_BASE_URL: url }))[0].message).toMatch(expectedMessage);
    expect(lookup).toHaveBeenCalled();
  });

  test('of the database gets the Compose remedy only if it has no domain', () => {
    const explainHost = (hostname) => explainDatabaseError(createLookupError(hostname), 'the store').message;

    expect(explainHost('postgres')).toMatch(/Compose.*CEMS_DATABASE_URL/);
    expect(explainHost('db.invalid')).toMatch(/^(?!.*Compose).*CEMS_DATABASE_URL/);
  });
});

describeStores(
  "a server's .env with a local provider",
  (storeFixture) => {
    test('gives doctor no warning about settings, and only that provider gets requests, with its own key', async () => {
      const configFile = writeSettingsFile({ ...SERVER_ENV, CEMS_LLM_BASE_URL: storeFixture.provider.url });

      const { stdout } = await storeFixture.cems(['doctor', '--json', '--config', configFile], {
        env: { OPENAI_BASE_URL: undefined },
      });

      const { findings, healthy } = JSON.parse(stdout);
      expect(healthy).toBe(true);
      expect(findings.filter(({ check }) => check === 'settings')).toMatchObject([{ status: 'ok' }]);
      const requests = storeFixture.provider.requests.map(
        ({ body, headers }) => `${body.model} ${headers.authorization}`,
      );
      expect(new Set(requests)).toEqual(
        new Set(['qwen/qwen3-32b Bearer ollama', 'openai/text-embedding-3-small Bearer ollama']),
      );
    });
  },
  ['own'],
);
