import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { lockFile } from '../../src/file-lock.ts';
import { Monitor } from '../../src/health/monitor.ts';
import { scratchFolder } from '../support/cli.ts';
import { settingsFrom } from '../support/settings.ts';

test('the metrics file waits for another writer, and no lock file stays', async () => {
  const folder = scratchFolder();
  const path = join(folder, 'cems.prom');
  const unlock = await lockFile(`${path}.lock`, 0);
  const monitor = new Monitor(
    settingsFrom({ CEMS_METRICS_FILE: path }),
    ['reflect'],
    { job: 'reflect' },
    expect.unreachable,
  );

  monitor.ended({ job: 'reflect', exitCode: 0, seconds: 1 });
  await sleep(200);
  expect(existsSync(path)).toBe(false);
  rmSync(`${path}.lock`);
  unlock();
  await monitor.flushed();

  expect(readFileSync(path, 'utf8')).toContain('cems_last_run_exit_code{cems_job="reflect"} 0');
  expect(readdirSync(folder)).toEqual(['cems.prom']);
});
