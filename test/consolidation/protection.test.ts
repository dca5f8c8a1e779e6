import { expect, test } from 'vitest';
import { COPIES, COVERED, MERGED, PARAPHRASES } from '../support/examples.ts';
import { describeStores } from '../support/world.ts';

describeStores('protection', (world) => {
  test.each([{ tags: ['pinned'] }, { tags: ['Pinned; important'] }, { category: 'gate-rules' }])(
    '%j is never rewritten or retired',
    async (protection) => {
      const guarded = [];
      for (const [first, second] of [COPIES, COVERED, PARAPHRASES]) {
        const memory = await world.add(first, protection);
        await world.add(second, { near: memory });
        guarded.push(memory);
      }
      guarded.push(...(await world.pair('Wear gloves.', 'wear gloves', 0.99, protection)));

      expect((await world.consolidate()).exit_code).toBe(0);

      for (const memory of guarded)
        expect(await world.row(memory)).toMatchObject({ content: memory.text, deleted_at: null });
      expect((await world.texts()).join(' ')).toMatch(/Leeds.*resets/);
    },
  );

  test.each([
    ['guidelines', 'general'],
    ['general', 'guidelines'],
  ])('twins in %s and %s merge into the protected category', async (first, second) => {
    const a = await world.add(COVERED[0], { category: first });
    await world.add(COVERED[1], { category: second, near: a });

    await world.consolidate();

    expect(await world.live()).toMatchObject([{ content: COVERED[1], category: 'guidelines' }]);
  });

  test.each([
    ['copies', COPIES],
    ['duplicates', COVERED],
  ])('%s in different protected categories both stay, with a third between them too', async (_, [first, second]) => {
    const near = await world.add(`${first} `);
    await world.add(first, { category: 'preferences', near, cosine: 0.995 });
    await world.add(second, { category: 'guidelines', tags: ['foundation'], near, cosine: 0.995 });

    await world.consolidate();
    await world.consolidate({ fullSweep: true });

    expect((await world.live()).map(({ category }) => category).sort()).toEqual(['guidelines', 'preferences']);
  });

  test("a session that the server posts again overwrites no other session's facts", async () => {
    const session = (name) => ({ category: 'session-summary', tags: [`session:${name}`, 'ops'], days: 3 });
    await world.add(PARAPHRASES[1], { ...session('b'), near: await world.add(PARAPHRASES[0], session('a')) });

    const report = await world.consolidate();

    expect(await world.live()).toMatchObject([{ content: MERGED, tags: ['ops'] }]);
    await world.undo(report);
    expect((await world.live()).map(({ tags }) => tags.toSorted())).toEqual([
      ['ops', 'session:a'],
      ['ops', 'session:b'],
    ]);
  });

  test('a session summary that is still being written is left alone', async () => {
    const session = (name, days) => ({ category: 'session-summary', tags: [`session:${name}`], days });
    const current = await world.add(COVERED[0], session('today', 0.1));
    await world.add(COVERED[1], { ...session('earlier', 3), near: current });

    await world.consolidate();

    expect(await world.row(current)).toMatchObject({ content: COVERED[0], deleted_at: null });
  });
});
