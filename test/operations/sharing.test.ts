import { expect, test } from 'vitest';
import { jsonOf } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { COPIES, PARAPHRASES } from '../support/examples.ts';
import { hold } from '../support/hold.ts';
import { range } from '../support/notes.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

describeStores(
  'several runs on one store',
  (world) => {
    test.runIf(serverUrl)('three processes share the users, and judge no pair twice', async () => {
      for (const n of range(12)) await world.pair(...PARAPHRASES, 0.9, { user: `user-${n}` });

      const runs = await Promise.all(
        range(3).map(() => world.runCems(['maintenance', '--job', 'consolidation', '--json'])),
      );

      expect(runs.reduce((total, run) => total + jsonOf(run).results.duplicates_merged, 0)).toBe(12);
      expect(world.judged()).toHaveLength(12);
    });

    test('a run whose lock has been taken stops, and changes nothing', async () => {
      await world.pair(...PARAPHRASES, 0.9);
      const judging = hold(world.provider, 'judge_pairs');
      const run = world.consolidate();
      await judging.reached;

      await world.query('update cems_locks set run_id = gen_random_uuid()');
      judging.release();

      expect(await run).toMatchObject({ exit_code: 1, error: expect.stringContaining('lost its lock') });
      expect(await world.texts()).toEqual(PARAPHRASES);
    });

    test('a locked user is waited for after the others are done', async () => {
      await world.pair(...COPIES, 0.99, { user: 'ada' });
      await world.pair(...COPIES, 0.99, { user: 'bo' });
      await world.query(`insert into cems_locks values ($1, gen_random_uuid(), 'infinity')`, await world.user('ada'));

      expect(await world.consolidate({ waitSeconds: 0 })).toMatchObject({
        exit_code: 75,
        results: { duplicates_merged: 1, users_locked: 1 },
      });
    });

    test('a year on, only the last run of a job is left, and the merge that holds a survivor’s own text', async () => {
      await world.pair(...PARAPHRASES, 0.9);
      await world.pair(...COPIES, 0.99);
      await world.consolidate();
      await world.passDays(366);

      await world.consolidate();

      const [left] = await world.query(
        `select (select count(*)::int from cems_runs) as runs, (select count(*)::int from cems_changes) as changes`,
      );
      expect(left).toEqual({ runs: 1, changes: 1 });
      expect(await world.query('select from memory_documents')).toHaveLength(4);
    });
  },
  SERVER_SHAPES,
);
