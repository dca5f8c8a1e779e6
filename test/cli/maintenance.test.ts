import { beforeEach, expect, test } from 'vitest';
import { expectFailure, jsonOf } from '../support/cli.ts';
import { skipWaits } from '../support/clock.ts';
import { closedPort } from '../support/closed-port.ts';
import { CONFLICT, COPIES, COVERED, covered, MERGED, PARAPHRASES } from '../support/examples.ts';
import { hold } from '../support/hold.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

beforeEach(skipWaits);

const CONSOLIDATE = ['maintenance', '--job', 'consolidation'];

describeStores(
  'cems maintenance',
  (world) => {
    test('--json prints one document, whose usage is what the provider saw', async () => {
      await world.pair(...PARAPHRASES, 0.9);

      const report = jsonOf(await world.cems([...CONSOLIDATE, '--json']));

      expect(report).toMatchObject({
        success: true,
        job_type: 'consolidation',
        run_id: expect.any(String),
        results: { memories_checked: 2, duplicates_merged: 1, conflicts_found: 0, llm_classifications: 1 },
        usage: { chat_calls: 3 },
      });
      expect(await world.texts()).toEqual([MERGED]);
    });

    test('the report names the store, the provider and the way to undo, and never the key', async () => {
      await world.pair(...COVERED, 0.9);

      const { code, stdout, stderr } = await world.runCems(CONSOLIDATE, {
        env: { OPENAI_API_KEY: 'sk-test-marmalade' },
      });

      expect(code).toBe(0);
      expect(stdout).toContain(new URL(world.provider.url).host);
      expect(stdout).toMatch(/cems[-_]test/);
      expect(stdout).toContain('cems undo');
      expect(stdout + stderr).not.toContain('marmalade');
      expect(stdout + stderr).not.toContain('\u001b');
    });

    test('--quiet prints nothing on success', async () => {
      await world.pair(...COVERED, 0.9);

      expect(await world.cems([...CONSOLIDATE, '--quiet'])).toMatchObject({ code: 0, stdout: '', stderr: '' });
      expect(await world.texts()).toEqual([COVERED[1]]);
    });

    test('--dry-run shows each merge with its score and reason, and the thresholds', async () => {
      await world.pair(...COVERED, 0.912);
      world.provider.judge = () => ({ relation: 'duplicate', covered_by: 'b', reason: 'Only the depot is new.' });

      const { code, stdout } = await world.cems([...CONSOLIDATE, '--dry-run']);

      expect(code).toBe(0);
      for (const part of ['Leeds', '0.91', 'Only the depot is new.', '0.80', '0.98']) expect(stdout).toContain(part);
      expect(await world.texts()).toEqual(COVERED);
    });

    test('a broken reply exits 3 with its cause, even under --quiet', async () => {
      await world.pair(...COVERED, 0.9);
      world.provider.intercept = ({ task }) => (task === 'judge_pairs' ? { content: 'Gladly!' } : undefined);

      expectFailure(await world.runCems([...CONSOLIDATE, '--quiet']), 3, /JSON/);
      expect(await world.texts()).toEqual(COVERED);
    });

    test.each([
      ['a wrong key', { status: 401, body: { error: { message: 'Incorrect API key provided' } } }, /OPENAI_API_KEY/],
      [
        'exhausted credit',
        { status: 429, body: { error: { message: 'No', type: 'insufficient_quota' } } },
        /credit|quota/,
      ],
    ])('%s stops the run at once', async (_, reply, remedy) => {
      await world.pairs(40, covered, 0.9);
      world.provider.intercept = () => reply;

      const result = await world.cems(CONSOLIDATE, { env: { OPENAI_API_KEY: 'sk-test', CEMS_LLM_CONCURRENCY: '1' } });

      expectFailure(result, 1, remedy);
      expect(world.asked().length).toBeLessThanOrEqual(1);
      expect(await world.texts()).toHaveLength(80);
    });

    test('an unreachable provider is named, and copies are merged all the same', async () => {
      await world.pair(...COPIES, 0.99);
      await world.pair(...COVERED, 0.9);
      const address = `127.0.0.1:${await closedPort()}`;

      expectFailure(await world.cems(CONSOLIDATE, { env: { OPENAI_BASE_URL: `http://${address}/v1` } }), 3, address);
      expect(await world.texts()).toHaveLength(3);
    });

    test('an unknown user is a usage error', async () => {
      await world.user('ada');

      expectFailure(await world.cems([...CONSOLIDATE, '--user', 'nobody']), 2, /nobody/);
    });

    test.each([
      ['SIGINT', 130],
      ['SIGTERM', 143],
    ])('%s ends the run with exit code %i and one document', async (signal, exitCode) => {
      await world.pair(...COVERED, 0.9);
      const judging = hold(world.provider, 'judge_pairs');
      const { child, finished } = await world.startCems([...CONSOLIDATE, '--json']);
      await judging.reached;

      child.kill(signal);

      const result = await finished;
      expectFailure(result, exitCode);
      expect(JSON.parse(result.stdout).success).toBe(false);
      expect(jsonOf(await world.cems(['status', '--json'])).jobs[0].last_run.status).toBe('interrupted');
      expect(await world.texts()).toEqual(COVERED);
    });

    test('status lists the five jobs, with their last and next runs', async () => {
      await world.pair(...COPIES, 0.99);
      await world.consolidate();

      const { jobs } = jsonOf(await world.cems(['status', '--json'], { env: { TZ: 'UTC', CEMS_NIGHTLY_HOUR: '2' } }));

      expect(jobs).toMatchObject([
        {
          id: 'nightly_consolidation',
          name: 'Nightly Consolidation',
          last_run: { status: expect.any(String) },
          overdue: false,
        },
        { id: 'nightly_reflection', name: 'Nightly Observation Reflection', last_run: null },
        { id: 'weekly_summarization', name: 'Weekly Summarization', last_run: null },
        { id: 'monthly_reindex', name: 'Monthly Re-indexing', last_run: null },
        { id: 'nightly_reconciliation', name: 'Nightly Reconciliation', last_run: null },
      ]);
      expect(jobs.map((job) => job.next_run.slice(11, 16))).toEqual(['02:00', '02:30', '04:00', '05:00', '02:15']);
      for (const job of jobs) expect(Date.parse(job.next_run)).toBeGreaterThan(Date.now() - 60_000);
    });

    test('a dry run does not count as the last run', async () => {
      await world.consolidate({ dryRun: true });

      expect(jsonOf(await world.cems(['status', '--json'])).jobs[0].last_run).toBeNull();
    });

    test('undo takes a prefix of the run id, and refuses an unknown one', async () => {
      await world.pair(...PARAPHRASES, 0.9);
      const { run_id } = await world.consolidate();

      expectFailure(await world.cems(['undo', 'nonesuch']), 2, /nonesuch/);
      expect((await world.runCems(['undo', run_id.slice(0, 8)])).code).toBe(0);
      expect(await world.texts()).toEqual(PARAPHRASES);
    });

    test('conflicts shows both sides', async () => {
      await world.pair(...CONFLICT, 0.9);
      await world.consolidate();

      const { stdout } = await world.runCems(['conflicts']);

      expect(stdout).toContain('17:00');
      expect(stdout).toContain('19:00');
    });
  },
  SERVER_SHAPES,
);
