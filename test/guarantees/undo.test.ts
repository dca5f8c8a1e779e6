import { expect, test } from 'vitest';
import { CONFLICT, COPIES, COVERED, MERGED, PARAPHRASES } from '../support/examples.ts';
import { describeBothShapes } from '../support/world.ts';

describeBothShapes('everything can be undone, and stays undone', (world) => {
  const state = async () => (await world.live()).map(({ updated_at, ...columns }) => columns);
  const vectors = () => world.query('select document_id, embedding::text from memory_chunks order by document_id, seq');

  async function addEveryKindOfDuplicate() {
    for (const [first, second] of [COPIES, COVERED, PARAPHRASES]) {
      const near = await world.add(first, { tags: ['first'], shown_count: 3 });
      await world.add(second, {
        near,
        tags: ['second'],
        shown_count: 4,
        category: 'guidelines',
        last_shown_at: new Date(),
      });
    }
  }

  test('undo gives back texts, tags, categories, counters and vectors', async () => {
    await addEveryKindOfDuplicate();
    const before = [await state(), await vectors()];
    const report = await world.consolidate();
    expect(report.results.duplicates_merged).toBe(3);

    await world.undo(report);

    expect([await state(), await vectors()]).toEqual(before);
  });

  test('an undone merge is not redone, by a full sweep or another model either', async () => {
    await addEveryKindOfDuplicate();
    await world.undo(await world.consolidate());

    await world.consolidate();
    await world.consolidate({ fullSweep: true, env: { CEMS_LLM_MODEL: 'another-model' } });

    expect(await world.texts()).toEqual([...COPIES, ...COVERED, ...PARAPHRASES]);
  });

  test('an undone merge of three copies stays three', async () => {
    const [first] = await world.pair(...COPIES, 0.995);
    await world.add('The kiln cools overnight!', { near: first, cosine: 0.995 });
    await world.undo(await world.consolidate());

    await world.consolidate({ fullSweep: true });

    expect(await world.texts()).toHaveLength(3);
  });

  test('an undone conflict is closed, and not raised again', async () => {
    await world.pair(...CONFLICT, 0.9);
    await world.undo(await world.consolidate());

    await world.consolidate({ fullSweep: true });

    expect(await world.conflicts()).toEqual([]);
  });

  test('what the server restored is not retired again', async () => {
    await addEveryKindOfDuplicate();
    await world.consolidate();
    await world.query('update memory_documents set deleted_at = null where deleted_at is not null');
    const restored = await world.texts();

    await world.consolidate({ fullSweep: true });

    expect(restored).toHaveLength(6);
    expect(await world.texts()).toEqual(restored);
  });

  test('undo does not overwrite a later edit', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    await world.pair(...COPIES, 0.99);
    const report = await world.consolidate();
    const [survivor] = await world.live();
    await world.edit(survivor, 'The label printer was sold.');

    await world.undo(report);

    expect(await world.texts()).toEqual(expect.arrayContaining(['The label printer was sold.', ...COPIES]));
  });

  test('undo skips a memory whose text is live again, and goes on', async () => {
    await world.pair(...COVERED, 0.9);
    await world.pair(...COPIES, 0.99);
    const report = await world.consolidate();
    await world.add(COVERED[0], { project: world.shape === 'own' ? null : 'project:south' });

    await world.undo(report);

    expect((await world.texts()).toSorted()).toEqual([...COVERED, ...COPIES].toSorted());
  });

  test('undoing twice changes nothing more', async () => {
    await addEveryKindOfDuplicate();
    const report = await world.consolidate();
    await world.undo(report);
    const undone = await world.snapshot();

    // Whether the second undo is refused or finds nothing to do is not the point.
    await Promise.allSettled([world.undo(report)]);

    expect(await world.snapshot()).toEqual(undone);
  });

  test('--hard destroys what this run retires, and nothing retired earlier', async () => {
    await world.pair(...COPIES, 0.99);
    await world.consolidate();
    const [lesser] = await world.pair('Glaze  orders ship on pallets.', COVERED[1], 0.9);

    const report = await world.consolidate({ hard: true });

    expect(report.results.duplicates_merged).toBe(1);
    expect(await world.query('select id from memory_documents')).toHaveLength(3);
    expect(await world.tablesHolding(lesser.text)).toEqual([]);
    await Promise.allSettled([world.undo(report)]);
    expect(await world.texts()).toEqual([expect.stringContaining('kiln'), COVERED[1]]);
  });

  test.each([
    ['its row', () => world.query('delete from memory_documents')],
    ['its owner', () => world.query('delete from users')],
  ])("a memory's text leaves the journal and every cache when someone else deletes %s", async (_, destroy) => {
    await world.pair(...PARAPHRASES, 0.9);
    await world.pair('The label printer is in room 12.', 'The label printer is in room 14.', 0.9);
    await world.pair('The label printer jams on damp days.', 'The label printer jams on cold days.', 0.9);
    world.provider.judge = (a) => ({
      relation: a.includes('room') ? 'conflicting' : 'duplicate',
      reason: `One says: ${a}`,
    });
    world.provider.merge = ([{ text }]) => (text.includes('jams') ? 'The label printer jams 77 times.' : MERGED);
    await world.consolidate({ dryRun: true });
    await world.consolidate();
    expect(await world.tablesHolding('label printer')).not.toEqual([]);

    await destroy();
    await world.consolidate();

    expect(await world.tablesHolding('label printer')).toEqual([]);
  });
});
