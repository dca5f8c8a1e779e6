import { expect, test } from 'vitest';
import { COVERED, MERGED, PARAPHRASES, paraphrases } from '../support/examples.ts';
import { runnerOf } from '../support/jobs.ts';
import { addObservations } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

describeStores(
  'asking the model',
  (world) => {
    test.each([
      ['of another version', 'version = version + 1'],
      ['of the wrong shape', `answer = '{"relation": "duplicate", "text": 7}'`],
    ])('remembered answers %s are asked for again, once', async (_, damage) => {
      await world.pair(...PARAPHRASES, 0.9);
      await addObservations(world, 10);
      const runAll = runnerOf(world, 'all');
      await runAll({ dryRun: true });
      await world.query(`update cems_answers set ${damage}`);

      expect((await runAll({ dryRun: true })).usage.chat_calls).toBe(5);

      expect(await runAll()).toMatchObject({ exit_code: 0, usage: { chat_calls: 0 } });
      expect(await world.texts()).toContain(MERGED);
    });

    test('pairs are written and merged while a slow verdict is still out', async () => {
      await world.pairs(11, paraphrases, 0.9);
      await world.pair(...COVERED, 0.85);
      let release;
      const slow = new Promise((resolve) => (release = resolve));
      world.provider.intercept = ({ task, input }) =>
        task === 'judge_pairs' && JSON.stringify(input).includes('Glaze') ? slow : undefined;

      const run = world.consolidate();
      await expect.poll(async () => (await world.texts()).length, { timeout: 30_000 }).toBe(24 - 9);
      release();

      expect((await run).results.duplicates_merged).toBe(12);
    });
  },
  ['own'],
);
