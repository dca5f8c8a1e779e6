import { expect, test } from 'vitest';
import { COPIES, COVERED, covered } from '../support/examples.ts';
import { describeStores } from '../support/world.ts';

describeStores('audiences hold', (world) => {
  const audiences = {
    users: () => [{ user: 'ada' }, { user: 'bo' }],
    scopes: () => [{ scope: 'personal' }, { scope: 'shared' }],
    ...(world.hasTeams && { teams: () => world.createTeamScopes(['red', 'blue']) }),
    projects: () => [{ project: 'project:north' }, { project: 'project:south' }],
    'a project and none': () => [{ project: 'project:north' }, {}],
  };

  test.each(Object.keys(audiences))('twins across %s are never compared', async (audience) => {
    const [here, there] = await audiences[audience]();
    for (const [first, second] of [COPIES, COVERED])
      await world.add(second, { ...there, near: await world.add(first, here) });

    await world.consolidate({ fullSweep: true });

    expect(await world.texts()).toEqual([...COPIES, ...COVERED]);
    expect(world.asked()).toEqual([]);
  });

  test.each(['users', 'scopes', 'teams'].filter((name) => name in audiences))(
    'no prompt mixes %s',
    async (audience) => {
      for (const [side, place] of (await audiences[audience]()).entries()) {
        await world.pairs(
          20,
          (n) => [`Side${side} pump ${n} needs grease weekly.`, `Side${side} pump ${n} needs grease indoors.`],
          0.9,
          place,
        );
      }

      expect((await world.consolidate()).results.duplicates_merged).toBe(40);

      for (const { input } of world.asked()) expect(new Set(JSON.stringify(input).match(/Side\d/g)).size).toBe(1);
    },
  );

  test('--user touches and sends only that user', async () => {
    await world.pair(...COVERED, 0.9);
    await world.pair(...covered(1), 0.9, { user: 'bo' });

    await world.consolidate({ user: 'bo' });

    expect(await world.texts()).toEqual([...COVERED, covered(1)[1]]);
    expect(JSON.stringify(world.asked())).not.toContain('Glaze');
  });

  test("one user's failure does not stop another", async () => {
    await world.pair(...COVERED, 0.9);
    await world.pair(...covered(1), 0.9, { user: 'bo' });
    world.provider.intercept = ({ task, input }) =>
      task === 'judge_pairs' && JSON.stringify(input).includes('Glaze') ? { content: '' } : undefined;

    expect(await world.consolidate()).toMatchObject({ exit_code: 3, results: { duplicates_merged: 1 } });
  });
});
