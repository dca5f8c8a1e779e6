import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { expectFailure, runCems, scratchFolder } from '../support/cli.ts';
import { closedPort } from '../support/closed-port.ts';

const CONSOLIDATE = ['maintenance', '--job', 'consolidation'];

test.each([
  [['tidy'], /tidy/],
  [['maintenance'], /--job/],
  [['maintenance', '--job', 'tidy'], /consolidation/],
  [[...CONSOLIDATE, '--sweep'], /--sweep/],
  [[...CONSOLIDATE, '--limit', '-1'], /--limit/],
  [[...CONSOLIDATE, '--limit', '10x'], /--limit/],
  [[...CONSOLIDATE, '--offset', '1.5'], /--offset/],
  [[...CONSOLIDATE, '--max-calls', ''], /--max-calls/],
  [[...CONSOLIDATE, '--user', ''], /--user/],
  [['status', '--config', 'absent.env'], /absent\.env/],
  [['import', 'absent.jsonl'], /absent\.jsonl/],
  [['undo'], /run/i],
])('%j is a usage error', async (args, message) => {
  const result = await runCems(args);

  expectFailure(result, 2, message);
  expect(result.stdout).toBe('');
});

test('all bad settings are reported together, by name', async () => {
  const env = { CEMS_DATABASE_URL: 'mysql://127.0.0.1/db', CEMS_DEDUP_LLM_THRESHOLD: '80', CEMS_NIGHTLY_HOUR: '25' };

  expectFailure(await runCems(['status'], { env }), 2, ...Object.keys(env));
});

test.each([[CONSOLIDATE], [['status']]])('%j never creates a store', async (args) => {
  const folder = scratchFolder();

  expectFailure(await runCems(args, { env: { CEMS_DATA_DIR: folder } }), 2, /cems (init|import)/, folder);
  expect(readdirSync(folder)).toEqual([]);
});

test('an unreachable database is named, without its password', async () => {
  const address = `127.0.0.1:${await closedPort()}`;

  const result = await runCems(CONSOLIDATE, { env: { CEMS_DATABASE_URL: `postgres://ada:swordfish@${address}/db` } });

  expectFailure(result, 1, address, /CEMS_DATABASE_URL/);
  expect(result.stdout + result.stderr).not.toContain('swordfish');
});

test.each([
  ['a bad flag', [...CONSOLIDATE, '--limit', 'many'], {}],
  ['a bad setting', CONSOLIDATE, { CEMS_STALE_DAYS: 'soon' }],
  ['no store', CONSOLIDATE, {}],
])('--json prints one document for %s', async (_, args, env) => {
  const { code, stdout } = await runCems([...args, '--json'], { env });

  expect(code).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({ success: false, error: expect.stringMatching(/\w/) });
});

test('--help needs no store and no valid settings', async () => {
  const result = await runCems(['--help'], { env: { CEMS_STALE_DAYS: 'soon' } });

  expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('maintenance'), stderr: '' });
});
