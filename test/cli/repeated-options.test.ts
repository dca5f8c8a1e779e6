import { expect, test } from 'vitest';
import { callCems, expectFailure } from '../support/cli.ts';

test.each([
  ['--source', 'audit --source file:a.md --source file:b.md'],
  ['--source', '--source=file:a.md schedule cron --source file:b.md'],
  ['--config', 'status --config a --config b'],
  ['--job', 'maintenance --job reflect --job reindex'],
  ['--user', 'purge --older-than 0 --user ada --user ben'],
  ['--limit', 'list --limit 50 --limit 5'],
  ['--tags', 'add text --tags a --tags b'],
])('%s with two values is a usage error: %s', async (flag, commandLine) => {
  expectFailure(await callCems(commandLine.split(' ')), 2, new RegExp(`${flag} .*takes one value`));
});

test('the error is a JSON document under --json, and quotes no value', async () => {
  const { stdout, stderr } = await callCems(['forget', '--matching', 'swordfish', '--matching', 'marlin', '--json']);

  expect(JSON.parse(stdout)).toMatchObject({
    success: false,
    exit_code: 2,
    error: expect.stringContaining('--matching'),
  });
  expect(stdout + stderr).not.toMatch(/swordfish|marlin/);
});

test('a flag, or an option with the same value, may be repeated', async () => {
  const { code, stdout } = await callCems('schedule cron --verbose --verbose --source mem0 --source mem0'.split(' '));

  expect([code, stdout]).toEqual([0, expect.stringContaining('--source mem0')]);
});
