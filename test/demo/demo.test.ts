import { exec } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { runCems, scratchFolder } from '../support/cli.ts';

test("the demo and the commands that it suggests keep away from the user's store and monitoring", async () => {
  let connections = 0;
  const own = createServer((_, response) => response.end()).on('connection', () => connections++);
  await new Promise((resolve) => own.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void own.close());
  const address = `127.0.0.1:${own.address().port}`;
  const [cwd, temporary] = [scratchFolder(), join(scratchFolder(), "it's $odd")];
  mkdirSync(temporary);
  writeFileSync(join(cwd, '.env'), `CEMS_DATABASE_URL=postgres://${address}/own\nCEMS_METRICS_FILE=own.prom`);
  const env = { TMPDIR: temporary, CEMS_DATA_DIR: join(cwd, 'own'), CEMS_HEALTHCHECK_URL: `http://${address}` };

  const { code, stdout, stderr } = await runCems(['demo'], { cwd, env });

  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/Imported 150 of 150.*duplicates merged +11\n.*pairs waiting +15\n/s);
  expect(stdout).not.toMatch(/\bcems (undo|review|conflicts|maintenance)/);

  const [, dryRun] = stdout.match(/^ {2}(.* --dry-run)$/m);
  const plan = await promisify(exec)(`${dryRun} --json`, { cwd, env: { HOME: cwd, ...env } });

  expect(JSON.parse(plan.stdout).store).toContain(temporary);
  expect(connections).toBe(0);
  expect(readdirSync(cwd).sort()).toEqual(['.config', '.env']);
});
