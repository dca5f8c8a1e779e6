import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readStatus } from '../../src/health/status.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { expectFailure, jsonOf, scratchFolder } from '../support/cli.ts';
import { closedPort } from '../support/closed-port.ts';
import { COPIES, PARAPHRASES } from '../support/examples.ts';
import { onTask, runnerOf } from '../support/jobs.ts';
import { describeStores } from '../support/world.ts';

const CONSOLIDATE = ['maintenance', '--job', 'consolidation'];

async function listenForPings() {
  const pings = [];
  const server = createServer((request, reply) => reply.end(String(pings.push(request.url))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { pings, url: `http://127.0.0.1:${server.address().port}` };
}

describeStores(
  'monitoring',
  (world) => {
    test('each job pings its start and its exit code, under the id of the run', async () => {
      const { pings, url } = await listenForPings();
      const env = { CEMS_HEALTHCHECK_URL: `${url}/key/{job}` };

      const { run_id } = jsonOf(await world.cems(['maintenance', '--job', 'all', '--json'], { env }));

      expect(pings).toEqual(
        ['consolidation', 'reconcile', 'reflect', 'summarization', 'reindex'].flatMap((job) =>
          ['start', 0].map((event) => `/key/${job}/${event}?rid=${run_id}`),
        ),
      );
    });

    test('a database that is down is reported to the health check', async () => {
      const { pings, url } = await listenForPings();
      const env = { CEMS_HEALTHCHECK_URL: url, CEMS_DATABASE_URL: `postgres://127.0.0.1:${await closedPort()}/x` };

      await world.cems(CONSOLIDATE, { env });

      expect(pings).toEqual([expect.stringMatching(/^\/1\?rid=/)]);
    });

    test('metrics keep the last success through a failure, and hold no memory text', async () => {
      const folder = scratchFolder();
      const env = { CEMS_METRICS_FILE: join(folder, 'cems.prom') };
      await world.pair(...COPIES, 0.99);
      await world.cems(CONSOLIDATE, { env });
      expect(readFileSync(env.CEMS_METRICS_FILE, 'utf8')).toContain('name="duplicates_merged"} 1');
      await world.pair(...PARAPHRASES, 0.9);
      onTask(world, 'judge_pairs', () => ({ content: '' }));

      await world.cems(CONSOLIDATE, { env });

      const metrics = readFileSync(env.CEMS_METRICS_FILE, 'utf8');
      expect(metrics).toContain('cems_last_run_exit_code{cems_job="consolidation"} 3');
      expect(metrics).toMatch(/^cems_last_success_timestamp_seconds\{cems_job="consolidation"\} \d+$/m);
      expect(metrics).not.toContain(PARAPHRASES[0]);
      expect(readdirSync(folder)).toEqual(['cems.prom']);
    });

    test('neither can fail a job, and the secret URL is not repeated', async () => {
      const env = {
        CEMS_HEALTHCHECK_URL: `http://127.0.0.1:${await closedPort()}/swordfish`,
        CEMS_METRICS_FILE: join(scratchFolder(), 'missing', 'cems.prom'),
      };

      const result = await world.cems(CONSOLIDATE, { env });

      expectFailure(result, 0, /CEMS_HEALTHCHECK_URL did not answer/, /CEMS_METRICS_FILE could not be written/);
      expect(result.stdout + result.stderr).not.toContain('swordfish');
    });

    test('status --check passes, then fails for an overdue job, and for one that left work undone', async () => {
      await runnerOf(world, 'all')();
      expect(await world.cems(['status', '--check', '--quiet'])).toMatchObject({ code: 0, stdout: '', stderr: '' });

      await world.passDays(2);
      expectFailure(await world.cems(['status', '--check']), 1, /consolidation is overdue/, /reflect is overdue/);

      await world.pair(...PARAPHRASES, 0.9);
      await runnerOf(world, 'all')({ maxCalls: 0 });
      expectFailure(await world.cems(['status', '--check']), 1, /consolidation ended as "incomplete"/);
    });

    test('a run for one user or one page hides neither a failed night nor a dead cron', async () => {
      const { pings, url } = await listenForPings();
      const env = { CEMS_METRICS_FILE: join(scratchFolder(), 'cems.prom'), CEMS_HEALTHCHECK_URL: url };
      const alarms = async () => (await readStatus(await world.context(), JOBS)).alarms.join();
      await world.pair(...PARAPHRASES, 0.9);
      await world.user('bob');
      expectFailure(await world.cems([...CONSOLIDATE, '--max-calls', '0'], { env }), 3);
      const failed = [readFileSync(env.CEMS_METRICS_FILE, 'utf8'), [...pings]];

      for (const part of [
        ['--user', 'bob'],
        ['--limit', '1'],
      ])
        jsonOf(await world.cems([...CONSOLIDATE, ...part, '--json'], { env }));

      expect([readFileSync(env.CEMS_METRICS_FILE, 'utf8'), pings]).toEqual(failed);
      expect(await alarms()).toMatch(/consolidation ended as "incomplete"/);
      await world.consolidate();
      await world.passDays(100);
      for (const part of [{ user: 'bob' }, { limit: 1 }, { offset: 1 }]) await world.consolidate(part);
      expect(await alarms()).toMatch(/consolidation is overdue/);
    });

    test("runs shows a run's changes and tokens", async () => {
      await world.pair(...PARAPHRASES, 0.9);
      const { run_id, usage } = await world.consolidate();

      expect(jsonOf(await world.runCems(['runs', run_id.slice(0, 6), '--json']))).toMatchObject({
        jobs: [{ usage }],
        changes: [{ kind: 'merge', memories: PARAPHRASES.map((content) => ({ content })) }],
      });
    });
  },
  ['own'],
);
