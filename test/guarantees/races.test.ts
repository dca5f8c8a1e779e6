import { expect, test } from 'vitest';
import { CONFLICT, COPIES, COVERED, MERGED, PARAPHRASES } from '../support/examples.ts';
import { hold } from '../support/hold.ts';
import { describeBothShapes } from '../support/world.ts';

describeBothShapes('the agent wins races', (world) => {
  async function consolidateWhile(task, act) {
    const answer = hold(world.provider, task);
    const run = world.consolidate();
    await answer.reached;
    await act().finally(answer.release);
    return run;
  }

  const interferences = {
    edits: (memory) => world.edit(memory, 'The label printer was sold.'),
    pins: (memory) => world.update(memory, { tags: ['pinned'] }),
    'makes a gate rule of': (memory) => world.update(memory, { category: 'gate-rules' }),
    deletes: (memory) => world.update(memory, { deleted_at: new Date() }),
    destroys: (memory) => world.destroy(memory),
    moves: (memory) => world.update(memory, { source_ref: 'project:elsewhere' }),
    shares: (memory) => world.update(memory, { scope: 'shared' }),
    'gives away': async (memory) => world.update(memory, { user_id: await world.user('bo') }),
  };
  const races = Object.keys(interferences).flatMap((action) => [0, 1].map((side) => [action, side]));

  test.each(races)('the agent %s memory %i while the merge is being written', async (action, side) => {
    const pair = await world.pair(...PARAPHRASES, 0.9);
    let agentsVersion;

    const report = await consolidateWhile('merge_memories', async () => {
      await interferences[action](pair[side]);
      agentsVersion = await world.snapshot();
    });

    expect(report).toMatchObject({ exit_code: 0, results: { duplicates_merged: 0 } });
    expect(await world.snapshot()).toEqual(agentsVersion);
  });

  test('a dropped change is looked at again by the next run', async () => {
    const [first] = await world.pair(...PARAPHRASES, 0.9);
    await consolidateWhile('merge_memories', () => world.update(first, { tags: ['pinned'] }));
    await world.update(first, { tags: [] });

    await world.consolidate();

    expect(await world.texts()).toEqual([MERGED]);
  });

  test('a showing or a new tag during the run does not stop the merge, and is not lost', async () => {
    const [first] = await world.pair(...COVERED, 0.9, { shown_count: 1 });

    await consolidateWhile('judge_pairs', () => world.update(first, { shown_count: 6, tags: ['freight'] }));

    expect(await world.live()).toMatchObject([{ content: COVERED[1], shown_count: 7, tags: ['freight'] }]);
  });

  test('no conflict is recorded against a text that has since been corrected', async () => {
    const [first] = await world.pair(...CONFLICT, 0.9);

    await consolidateWhile('judge_pairs', () => world.edit(first, 'The loading dock is being rebuilt.'));

    expect(await world.conflicts()).toEqual([]);
  });

  test('a user who is deleted during the run does not stop the others', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    await world.pair(...COPIES, 0.99, { user: 'bo' });

    const report = await consolidateWhile('judge_pairs', () => world.query(`delete from users where username = 'ada'`));

    expect(report).toMatchObject({ exit_code: 0, results: { duplicates_merged: 1 } });
    expect(await world.tablesHolding('label printer')).toEqual([]);
  });

  test('two sweeps at different offsets leave exactly one of a pair that spans their pages', async () => {
    const first = await world.add(COPIES[0]);
    await world.add('The van is parked behind the annex.');
    await world.add(COPIES[1], { near: first });

    const reports = await Promise.all([0, 2].map((offset) => world.consolidate({ fullSweep: true, limit: 2, offset })));

    expect(reports.map((report) => report.exit_code)).toEqual([0, 0]);
    expect((await world.texts()).filter((text) => text.includes('kiln'))).toHaveLength(1);
  });

  test('a second run takes the free users, then gives up on the busy one with exit code 75', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    let second;

    const first = await consolidateWhile('judge_pairs', async () => {
      await world.pair(...COPIES, 0.99, { user: 'bo' });
      second = await world.consolidate({ waitSeconds: 0 });
    });

    expect(second).toMatchObject({ exit_code: 75, results: { duplicates_merged: 1 } });
    expect(first).toMatchObject({ exit_code: 0, results: { duplicates_merged: 1 } });
  });
});
