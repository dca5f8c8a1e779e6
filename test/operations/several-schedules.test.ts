import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callCems, expectFailure, scratchFolder } from '../support/cli.ts';

function createScheduleFixture() {
  const [cwd, outputDirectory] = [scratchFolder(), scratchFolder()];
  for (const name of ['a.env', 'b.env']) writeFileSync(join(cwd, name), '');
  writeFileSync(join(cwd, 'mem0.env'), 'CEMS_SOURCE=mem0');
  const readUnit = (name) => readFileSync(join(outputDirectory, name), 'utf8');
  return {
    outputDirectory,
    readUnits: () => Object.fromEntries(readdirSync(outputDirectory).map((name) => [name, readUnit(name)])),
    writeUnits: (args, env = {}) =>
      callCems(['schedule', 'systemd', '--user', '--out', outputDirectory, ...args], { cwd, env }),
  };
}

test.each([
  ['source', ['--source', 'file:a.md'], ['--source', 'file:b.md'], {}],
  ['source with a space in its path', ['--source', 'file:my a.md'], ['--source', 'file:my b.md'], {}],
  ['source in place of the store', [], ['--source', 'mem0'], {}],
  ['source from a settings file', [], ['--config', 'mem0.env'], {}],
  ['settings file', ['--config', 'a.env'], ['--config', 'b.env'], {}],
  ['embedded store', [], [], { CEMS_DATA_DIR: '/srv/other' }],
])('units for another %s do not overwrite the first', async (_, firstArgs, secondArgs, secondEnv) => {
  const { writeUnits, readUnits } = createScheduleFixture();
  await writeUnits(firstArgs);
  const unitsBefore = readUnits();

  expectFailure(await writeUnits(secondArgs, { ...secondEnv, CEMS_NIGHTLY_HOUR: '1' }), 2, /cems@\.service.*--name/s);

  expect(readUnits()).toEqual(unitsBefore);
});

test('with --name both sources are scheduled', async () => {
  const { writeUnits, readUnits } = createScheduleFixture();
  await writeUnits(['--source', 'file:a.md']);
  const unitCount = Object.keys(readUnits()).length;

  const { stdout } = await writeUnits(['--source', 'file:b.md', '--name', 'notes']);

  expect(stdout).toContain('cems-notes-consolidation.timer');
  expect(Object.keys(readUnits())).toHaveLength(2 * unitCount);
  expect(readUnits()).toMatchObject({
    'cems@.service': expect.stringContaining('/a.md'),
    'cems-reindex.timer': expect.stringContaining('Unit=cems@reindex.service'),
    'cems-notes@.service': expect.stringContaining('/b.md'),
    'cems-notes-reindex.timer': expect.stringContaining('Unit=cems-notes@reindex.service'),
  });
});

test('the same schedule is rewritten after Node has moved or the times have changed', async () => {
  const { writeUnits, readUnits, outputDirectory } = createScheduleFixture();
  await writeUnits(['--source', 'file:a.md']);
  const service = readUnits()['cems@.service'];
  writeFileSync(join(outputDirectory, 'cems@.service'), service.replace(process.execPath, '/old/node'));

  expect((await writeUnits(['--source', 'file:a.md'], { CEMS_NIGHTLY_HOUR: '1' })).code).toBe(0);

  expect(readUnits()).toMatchObject({
    'cems@.service': service,
    'cems-consolidation.timer': expect.stringContaining('01:00:00'),
  });
});

test('a name that is no unit name is refused', async () => {
  expectFailure(await createScheduleFixture().writeUnits(['--name', '../x']), 2, /--name/);
});

test('each crontab line names its own source, so the lines for two can share a crontab', async () => {
  for (const source of ['file:/srv/a.md', 'file:/srv/b.md']) {
    const { stdout } = await callCems(['schedule', 'cron', '--source', source]);

    const lines = stdout.split('\n').filter((line) => line && !line.startsWith('#'));
    expect(new Set(lines.map((line) => /^\d.* --source (.*)$/.exec(line)?.[1]))).toEqual(new Set([source]));
  }
});
