import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { loadSettings } from '../../src/settings/load-settings.ts';
import { scratchFolder } from '../support/cli.ts';
import { settingsFrom } from '../support/settings.ts';

test.each([
  ['CEMS_DATABASE_URL', 'just-a-name'],
  ['OPENAI_BASE_URL', 'localhost:11434'],
  ['OPENAI_API_KEY', 'sk-two words'],
  ['CEMS_LLM_CONCURRENCY', '0'],
  ['CEMS_EMBEDDING_DIMENSION', '1.5'],
  ['CEMS_DEDUP_AUTOMERGE_THRESHOLD', '98%'],
  ['CEMS_DEDUP_LLM_THRESHOLD', '0.99'],
  ['CEMS_DEDUP_AUTOMERGE', 'always'],
  ['CEMS_STALE_DAYS', '0'],
  ['CEMS_WEEKLY_DAY', 'someday'],
])('%s=%s is refused by name', (name, value) => {
  expect(() => settingsFrom({ [name]: value })).toThrow(name);
});

test('"off", day names, lists and empty values are understood', () => {
  const env = {
    CEMS_STALE_DAYS: 'off',
    CEMS_WEEKLY_DAY: 'Friday',
    CEMS_PROTECTED_CATEGORIES: 'a, b,',
    CEMS_NIGHTLY_HOUR: '',
  };

  expect(settingsFrom(env)).toMatchObject({
    CEMS_STALE_DAYS: null,
    CEMS_WEEKLY_DAY: 5,
    CEMS_PROTECTED_CATEGORIES: ['a', 'b'],
    CEMS_NIGHTLY_HOUR: 3,
  });
});

test.each([
  [{}, 180],
  [{ CEMS_STALE_DAYS: '30', CEMS_ARCHIVE_DAYS: '' }, 180],
  [{ CEMS_STALE_DAYS: '365' }, 365],
  [{ CEMS_STALE_DAYS: 'off' }, null],
  [{ CEMS_STALE_DAYS: 'off', CEMS_ARCHIVE_DAYS: '20' }, 20],
  [{ CEMS_ARCHIVE_DAYS: 'off' }, null],
])('with %j, archiving comes after %s days', (env, days) => {
  expect(settingsFrom(env).CEMS_ARCHIVE_DAYS).toBe(days);
});

test.each([
  ['CEMS_ARCHIVE_DAY', 'CEMS_ARCHIVE_DAYS'],
  ['CEMS_ARCHIVE', 'CEMS_ARCHIVE_DAYS'],
  ['cems_stale_days', 'CEMS_STALE_DAYS'],
  ['CMES_STALE_DAYS', 'CEMS_STALE_DAYS'],
  ['CEMS_PROTECTED_CATEGORY', 'CEMS_PROTECTED_CATEGORIES'],
  ['CEMS_DATABASE_URI', 'CEMS_DATABASE_URL'],
])('%s is refused as a near miss of %s', (name, meant) => {
  expect(() => settingsFrom({ [name]: 'off' })).toThrow(
    expect.objectContaining({ exitCode: 2, message: expect.stringMatching(`${name} .* ${meant},`) }),
  );
});

test("a CEMS server's and client's own names are no near misses", () => {
  const names =
    'API_URL ADMIN_KEY ENABLE_SCHEDULER USER_ID TEAM_ID MODE SERVER_PORT TEST_DATABASE_URL LLAMACPP_EMBED_PATH';

  expect(settingsFrom(Object.fromEntries(names.split(' ').map((name) => [`CEMS_${name}`, 'x']))).given).toEqual([]);
});

describe('a key goes only to the provider that it belongs to', () => {
  const LOCAL = 'http://127.0.0.1:11434/v1';

  test.each([
    [{}, undefined, undefined],
    [{ OPENAI_API_KEY: 'ai' }, 'ai', 'ai'],
    [{ OPENROUTER_API_KEY: 'router' }, 'router', 'router'],
    [{ OPENROUTER_API_KEY: 'router', OPENAI_BASE_URL: LOCAL }, undefined, undefined],
    [{ OPENAI_API_KEY: 'ai', CEMS_EMBEDDING_BASE_URL: LOCAL }, 'ai', undefined],
    [{ OPENAI_API_KEY: 'ai', CEMS_EMBEDDING_BASE_URL: LOCAL, CEMS_EMBEDDING_API_KEY: 'own' }, 'ai', 'own'],
    [{ OPENROUTER_API_KEY: 'router', CEMS_EMBEDDING_BACKEND: 'llamacpp_server' }, 'router', undefined],
  ])('%j', (env, chatKey, embeddingKey) => {
    const { chat, embedding } = settingsFrom(env);

    expect([chat?.key, embedding?.key]).toEqual([chatKey, embeddingKey]);
  });
});

describe('where settings come from', () => {
  const HOME_FILE = { '.config/cems/env': 'CEMS_LLM_MODEL=home' };

  function loadAmong(files, { env, configFile } = {}) {
    const [home, previous] = [scratchFolder(), process.cwd()];
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), text);
    }
    process.chdir(home);
    onTestFinished(() => process.chdir(previous));
    return loadSettings({ env: { HOME: home, ...env }, configFile });
  }

  test.each([
    ['the environment beats a file', HOME_FILE, { env: { CEMS_LLM_MODEL: 'shell' } }, 'shell'],
    [
      '--config beats ./.env',
      { '.env': 'CEMS_LLM_MODEL=local', chosen: 'CEMS_LLM_MODEL=chosen' },
      { configFile: 'chosen' },
      'chosen',
    ],
    ['./.env beats the home file', { ...HOME_FILE, '.env': 'CEMS_LLM_MODEL=local' }, {}, 'local'],
    ["another project's ./.env does not", { ...HOME_FILE, '.env': 'OPENAI_API_KEY=theirs' }, {}, 'home'],
    ["nor does a client's", { ...HOME_FILE, '.env': 'CEMS_API_URL=http://localhost' }, {}, 'home'],
    ['a byte-order mark and CRLF are read', { '.env': '\uFEFFCEMS_LLM_MODEL=saved\r\n' }, {}, 'saved'],
  ])('%s', (_, files, sources, model) => {
    expect(loadAmong(files, sources).CEMS_LLM_MODEL).toBe(model);
  });

  test.each([
    [`cems_ak_${'0'.repeat(48)}`, 'counts'],
    ['cems_ak_cut', 'counts'],
    ['your-api-key-here', 'is passed over'],
  ])("the key %s in a project's ./.env %s, and hides nothing", (key, effect) => {
    const files = { '.config/cems/env': 'CEMS_LLM_MODEL=home\nCEMS_API_KEY=own', '.env': `CEMS_API_KEY=${key}` };

    expect(loadAmong(files)).toMatchObject({ CEMS_LLM_MODEL: 'home', CEMS_API_KEY: effect === 'counts' ? key : 'own' });
  });

  test('a near miss in a file is refused, even as the only name there', () => {
    expect(() => loadAmong({ ...HOME_FILE, '.env': 'CEMS_ARCHIVE_DAY=off' })).toThrow(/\.env.*CEMS_ARCHIVE_DAYS/);
  });
});

test.each([
  [{ CEMS_EMBEDDING_MODEL: 'local' }, 0.8],
  [{ CEMS_EMBEDDING_MODEL: 'local', CEMS_DEDUP_AUTOMERGE: 'cosine' }, 0.98],
  [{ CEMS_EMBEDDING_MODEL: 'local', CEMS_DEDUP_AUTOMERGE_THRESHOLD: '0.95' }, 0.95],
  [{}, 0.98],
])('with %j, copies merge from cosine %d', (env, threshold) => {
  expect(settingsFrom(env).CEMS_DEDUP_AUTOMERGE_THRESHOLD).toBe(threshold);
});
