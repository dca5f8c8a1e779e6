import { expect, test } from 'vitest';
import { CONFLICT, COPIES, COVERED } from '../support/examples.ts';
import { describeStores } from '../support/world.ts';

describeStores('conflicts', (world) => {
  test('two texts of the same wording are no conflict, whatever the model says', async () => {
    await world.pair('The oven is on.', 'the oven is on', 0.95);
    world.provider.judge = () => 'conflicting';

    expect((await world.consolidate()).results).toMatchObject({ llm_classifications: 1, conflicts_found: 0 });
  });

  test('a conflict is recorded once, with its reason, and both memories stay', async () => {
    const pair = await world.pair(...CONFLICT, 0.99);
    world.provider.judge = () => ({ relation: 'conflicting', reason: 'The closing times differ.' });

    expect((await world.consolidate()).results.conflicts_found).toBe(1);
    expect((await world.consolidate({ fullSweep: true })).results.conflicts_found).toBe(0);

    const [doc_a_id, doc_b_id] = pair.map(({ id }) => id).toSorted();
    const explanation = expect.stringContaining('The closing times differ.');
    expect(await world.conflicts()).toMatchObject([
      { doc_a_id, doc_b_id, explanation, user_id: await world.user('ada') },
    ]);
    expect(await world.texts()).toEqual(CONFLICT);
  });

  test('a dismissed conflict stays dismissed, under another model too', async () => {
    await world.pair(...CONFLICT, 0.9);
    await world.consolidate();
    await world.query(`update memory_conflicts set status = 'dismissed', resolved_at = now()`);

    const { results } = await world.consolidate({ fullSweep: true, env: { CEMS_LLM_MODEL: 'another-model' } });

    expect(results.conflicts_found).toBe(0);
    expect(await world.conflicts()).toEqual([]);
    expect(await world.conflicts('dismissed')).toHaveLength(1);
  });

  test.each([false, true])(
    'no open conflict is left pointing at a memory that was merged away (hard: %s)',
    async (hard) => {
      const [first] = await world.pair(...CONFLICT, 0.9);
      await world.consolidate();
      await world.add('The loading dock closes at 17:00 on weekdays.', { near: first, cosine: 0.97 });

      expect((await world.consolidate({ hard })).results.duplicates_merged).toBe(1);

      const [doc_a_id, doc_b_id] = (await world.live()).map(({ id }) => id).toSorted();
      expect(await world.conflicts()).toMatchObject([{ doc_a_id, doc_b_id }]);
    },
  );

  test('a conflict closes when the agent deletes one side', async () => {
    const [first] = await world.pair(...CONFLICT, 0.9);
    await world.consolidate();
    await world.update(first, { deleted_at: new Date() });

    await world.consolidate();

    expect(await world.conflicts()).toEqual([]);
  });
});

describeStores(
  'missing tables and columns',
  (world) => {
    test('merges, conflicts and undo all work', async () => {
      await world.pair(...COPIES, 0.99, { shown_count: 2 });
      await world.pair(...COVERED, 0.9);
      await world.pair(...CONFLICT, 0.9);

      const report = await world.consolidate();
      expect(report).toMatchObject({ exit_code: 0, results: { duplicates_merged: 2, conflicts_found: 1 } });
      expect((await world.live())[0].shown_count).toBe(4);
      expect((await world.live())[0]).not.toHaveProperty('noise_count');

      await world.undo(report);
      expect(await world.texts()).toEqual([...COPIES, ...COVERED, ...CONFLICT]);
    });
  },
  ['older'],
);
