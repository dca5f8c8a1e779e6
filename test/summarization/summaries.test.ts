import { expect, test } from 'vitest';
import { LINES_PER_SUMMARY } from '../../src/rules/summary.ts';
import { condensed, meanwhile, runnerOf, said, summaries, summaryText } from '../support/jobs.ts';
import { addManyNotes, addNotes, note, numbersIn, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

describeStores('category summaries', (world) => {
  const summarize = runnerOf(world, 'summarization');
  const addOld = (count, options = {}) => addNotes(world, count, { days: 40, ...options });
  const summarized = async () => numbersIn(await summaryText(world));

  test('three old memories get one tagged summary under project headings, and stay as they were', async () => {
    await addOld(2, { category: 'repairs', project: 'project:plant' });
    await addOld(1, { category: 'repairs', project: 'project:yard', from: 3 });
    const sources = await world.live();

    expect((await summarize()).results).toMatchObject({
      old_memories_checked: 3,
      categories_updated: 1,
      memories_pruned: 0,
    });

    const [summary, ...others] = await summaries(world);
    expect(others).toEqual([]);
    expect(summary.tags.toSorted()).toEqual(['category-summary', 'category:repairs']);
    expect(summary.content).toMatch(/#.*plant\n.*V1 .*V2 .*\n+#.*yard\n.*V3 /);
    expect((await world.live()).filter(({ id }) => id !== summary.id)).toEqual(sources);
  });

  test('each line ends with its dates, and the summary is dated at the latest of them', async () => {
    const dated = (text, day) => world.add(text, { created_at: `${day}T12:00:00Z`, last_shown_at: new Date() });
    await dated('Jon lost his job the day before.', '2023-01-20');
    await dated('Gina opened a shop.', '2023-03-16');
    await dated('Jon found a studio.', '2023-04-03');

    await summarize();

    const [{ content, created_at }] = await summaries(world);
    expect(content).toMatch(/day before.*shop\. \(2023-01-20, 2023-03-16\)\n- Jon found a studio\. \(2023-04-03\)$/);
    expect(created_at).toEqual(new Date('2023-04-03T12:00:00Z'));
  });

  test('a line keeps the day on which a merged memory was first said in full', async () => {
    const said = (day) => ({ created_at: `${day}T12:00:00Z`, last_shown_at: new Date() });
    const moved = await world.add('The shop moved from Yarn 4 to pnpm.', said('2023-01-20'));
    await world.add('The shop moved to pnpm.', { ...said('2023-03-16'), near: moved, cosine: 0.9 });
    await world.consolidate({ fullSweep: true });
    await addOld(2, { project: 'project:plant' });

    await summarize();

    expect(await summaryText(world)).toContain('- The shop moved from Yarn 4 to pnpm. (2023-01-20, 2023-03-16)');
  });

  test('further lines fill the summary that has room, whatever its date, and then another', async () => {
    await addOld(2 * LINES_PER_SUMMARY);
    await summarize();
    for (const [from, count] of [
      [101, 2],
      [201, 2 * LINES_PER_SUMMARY],
    ]) {
      await addOld(count, { from, days: 50 });
      await summarize();
    }

    const lines = (await summaries(world)).map(({ content }) => content.match(/^- /gm).length);
    expect(lines.sort((a, b) => a - b)).toEqual([1, LINES_PER_SUMMARY, LINES_PER_SUMMARY]);
  });

  test('young memories, small categories and protected ones get none, and the report says why', async () => {
    await addOld(2);
    await addOld(3, { from: 11, days: 29.9 });
    await addOld(3, { from: 21, category: 'preferences' });
    await addOld(3, { from: 31, category: 'gate-rules' });

    const report = await summarize();

    expect(await summaries(world)).toEqual([]);
    expect(said(report)).toMatch(/younger than 30[\s\S]*fewer than 3/);
  });

  test('a summary is brought up to date as memories come of age, paying only for those', async () => {
    await addOld(3);
    await addOld(1, { from: 4, days: 25 });
    await summarize();
    const [{ id }] = await summaries(world);
    await world.passDays(7);
    world.heal();

    await summarize();

    expect(await summaries(world)).toMatchObject([{ id }]);
    expect(await summarized()).toEqual(range(4));
    expect(condensed(world)).toEqual([[note(4)]]);
  });

  test.each([false, true])('it keeps what it said of pruned memories (--hard: %s)', async (hard) => {
    await addOld(4, { days: 100 });
    expect((await summarize({ hard })).results.memories_pruned).toBe(4);
    await addOld(1, { from: 5 });

    await summarize();

    expect(await summarized()).toEqual(range(5));
  });

  test('a summary that cems did not write, or that a person edited or pinned, is left alone', async () => {
    await addOld(3, { category: 'edited' });
    await addOld(3, { category: 'pinned-one', from: 11 });
    await summarize();
    const [edited, pinned] = await summaries(world);
    await world.edit(edited, 'My own words about the valves.');
    await world.update(pinned, { tags: [...pinned.tags, 'pinned'] });
    await world.add('Valves, by hand.', {
      category: 'category-summary',
      tags: ['category-summary', 'category:edited'],
      days: 300,
    });
    const theirs = await summaries(world);
    await addOld(3, { category: 'edited', from: 21 });
    await addOld(3, { category: 'pinned-one', from: 31 });

    expect((await summarize()).results.categories_updated).toBe(2);
    expect(await summaries(world)).toEqual(expect.arrayContaining(theirs));
  });

  test('an item that invents a specific is left out, and its stale sources are held', async () => {
    await addOld(4, { days: 100 });
    world.provider.condense = ({ memories }) =>
      memories.map(({ id, text }) => ({
        text: text === note(4) ? `${text} It took 45 minutes.` : text,
        sources: [id],
      }));

    await summarize();
    await summarize();
    world.heal();

    expect(await summarize()).toMatchObject({ exit_code: 0, results: { parked: 1 }, usage: { chat_calls: 0 } });
    expect(await summarized()).toEqual(range(3));
    expect(await world.texts()).toContain(note(4));
  });

  test.each([
    ['an empty list', []],
    ['an apology', [{ text: 'Sorry, please send more detail.', sources: [1, 2, 3] }]],
    ['a translation', [{ text: 'Ventile wurden gründlich gewartet.', sources: [1, 2, 3] }]],
  ])('%s is no summary, and nothing is pruned for it', async (_, items) => {
    await addOld(3, { days: 100 });
    const before = await world.snapshot();
    world.provider.condense = () => items;

    expect(said(await summarize())).toMatch(/refused|condensed nothing/);
    expect(await world.snapshot()).toEqual(before);
  });

  test('a source that is deleted while the model answers never enters the summary', async () => {
    const [first] = await addOld(4);
    meanwhile(world, 'condense_memories', () => world.update(first, { deleted_at: new Date() }));

    await summarize();
    expect(await summarized()).not.toContain(1);

    await summarize();
    expect(await summarized()).toEqual([2, 3, 4]);
  });

  test.runIf(world.shape === 'own')(
    '3,000 notes fit an 8,000-token model unclipped, in several summaries',
    async () => {
      await addManyNotes(world, 3000, { days: 40 });

      expect((await summarize({ env: { CEMS_LLM_CONTEXT_TOKENS: '8000' } })).exit_code).toBe(0);

      for (const { promptTokens, body } of world.asked())
        expect(promptTokens + body.max_tokens).toBeLessThanOrEqual(8000);
      expect(condensed(world).flat().toSorted()).toEqual(range(3000).map(note).toSorted());
      expect((await summaries(world)).length).toBeGreaterThan(1);
      expect(await summarized()).toEqual(range(3000));
    },
  );
});
