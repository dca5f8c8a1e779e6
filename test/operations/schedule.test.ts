import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { JOBS } from '../../src/jobs/catalog.ts';
import { nextRun, timetable } from '../../src/rules/timetable.ts';
import { crontab } from '../../src/schedule/crontab.ts';
import { systemdUnits } from '../../src/schedule/systemd-units.ts';
import { expectFailure, runCems, scratchFolder } from '../support/cli.ts';
import { settingsFrom } from '../support/settings.ts';

describe('the examples are what the generator writes (vitest -u rewrites them)', () => {
  const settings = settingsFrom({ CEMS_DATABASE_URL: 'postgres://localhost/cems' });
  const invocation = {
    node: '/usr/bin/node',
    cems: '/usr/lib/node_modules/cems/bin/cems.js',
    settingsFile: '/etc/cems/env',
    environment: [],
  };

  test('crontab.example', () =>
    expect(crontab(timetable(JOBS, settings), invocation)).toMatchFileSnapshot('../../crontab.example'));

  test.each(Object.entries(systemdUnits(timetable(JOBS, settings), invocation, settings, 'cems')))('%s', (name, unit) =>
    expect(unit).toMatchFileSnapshot(`../../systemd/${name}`),
  );

  test('.env.example holds only valid settings', () => {
    const lines = readFileSync('.env.example', 'utf8').match(/(?<=^#)[A-Z_]+=.+/gm);

    expect(settingsFrom(Object.fromEntries(lines.map((line) => line.split('=')))).given).toHaveLength(lines.length);
  });
});

describe('cems schedule', () => {
  function awkwardSettings(content) {
    const folder = join(scratchFolder(), `it's 100% "odd" $HOME`);
    mkdirSync(folder);
    writeFileSync(join(folder, 'env'), content);
    return join(folder, 'env');
  }

  test('a crontab line hands the shell each path whole, follows the settings, and holds no secret', async () => {
    const file = awkwardSettings('CEMS_DATABASE_URL=postgres://u:swordfish@db/x\nCEMS_WEEKLY_DAY=Friday\n');

    const { stdout, stderr } = await runCems(['schedule', 'cron', '--config', file]);

    const [, command] = /^0 4 \* \* 5 (.*)\n/m.exec(stdout);
    expect(command).not.toMatch(/(?<!\\)%/);
    const words = execFileSync('/bin/sh', ['-c', `printf '%s\\n' ${command.replaceAll('\\%', '%')}`], {
      encoding: 'utf8',
    });
    expect(words.trimEnd().split('\n').slice(2)).toEqual([
      'maintenance',
      '--job',
      'summarization',
      '--quiet',
      '--config',
      file,
    ]);
    expect(stdout + stderr).not.toContain('swordfish');
  });

  test('units are written to --out, with signs that systemd would expand doubled', async () => {
    const [file, out] = [awkwardSettings(''), scratchFolder()];

    await runCems(['schedule', 'systemd', '--user', '--out', out, '--config', file]);

    expect(readdirSync(out)).toHaveLength(JOBS.length + 1);
    expect(readFileSync(join(out, 'cems@.service'), 'utf8')).toContain(`it's 100%% \\"odd\\" $$HOME/env"`);
  });

  test('a setting that only the shell has is pointed out', async () => {
    const { stdout, stderr } = await runCems(['schedule', 'cron'], { env: { OPENAI_API_KEY: 'sk-swordfish' } });

    expect(stderr).toMatch(/will not see OPENAI_API_KEY/);
    expect(stdout + stderr).not.toContain('swordfish');
  });

  test('a path with a line break is refused', async () => {
    expectFailure(await runCems(['schedule', 'cron'], { env: { CEMS_DATA_DIR: '/a\n* * * * * b' } }), 2, /Rename/);
  });
});

describe('the next run', () => {
  afterEach(() => vi.unstubAllEnvs());

  // Each answer is that of systemd-analyze calendar.
  test.each([
    ['a skipped hour', 'Europe/Helsinki', {}, 0, '2027-03-27T12:00Z', '2027-03-29T00:00Z'],
    ['a repeated hour', 'Europe/Helsinki', {}, 0, '2027-10-30T12:00Z', '2027-10-31T00:00Z'],
    ['a short month', 'UTC', { CEMS_MONTHLY_DAY: '31' }, 4, '2027-01-31T06:00Z', '2027-03-31T05:00Z'],
    ['a leap day', 'UTC', { CEMS_MONTHLY_DAY: '29' }, 4, '2028-02-01T00:00Z', '2028-02-29T05:00Z'],
  ])('across %s', (_, zone, env, job, after, expected) => {
    vi.stubEnv('TZ', zone);

    expect(nextRun(timetable(JOBS, settingsFrom(env))[job], new Date(after))).toEqual(new Date(expected));
  });
});
