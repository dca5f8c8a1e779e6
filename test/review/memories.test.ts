import { expect, test } from 'vitest';
import { history } from '../../src/review/history.ts';
import { setPinned } from '../../src/review/pin.ts';
import { restore } from '../../src/review/restore.ts';
import { search } from '../../src/review/search.ts';
import { countFaults } from '../../src/store/db/diagnostics.ts';
import { add } from '../../src/transfer/add.ts';
import { expectFailure, jsonOf } from '../support/cli.ts';
import { COPIES, COVERED, MERGED, PARAPHRASES } from '../support/examples.ts';
import { runnerOf } from '../support/jobs.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

describeStores('single memories', (world) => {
  test('a restored duplicate is not merged again', async () => {
    const [, copy] = await world.pair(...COPIES, 0.99);
    await world.consolidate();

    await restore(await world.context(), [copy.id.slice(0, 8)]);
    await world.consolidate({ fullSweep: true });

    expect((await world.texts()).toSorted()).toEqual(COPIES.toSorted());
  });

  test('a restored pruned memory is not pruned again', async () => {
    const old = await world.add('The fax is in the attic.', { days: 100 });
    await runnerOf(world, 'summarization')();
    expect(await world.texts()).toEqual([]);

    await restore(await world.context(), [old.id]);
    await runnerOf(world, 'all')();

    expect(await world.texts()).toEqual([old.text]);
  });

  test('restoring a memory whose text is live again says so, and restores none', async () => {
    const other = await world.add('The lift is out of order.', { deleted_at: new Date() });
    const retired = await world.add(COPIES[0], { deleted_at: new Date() });
    await world.add(COPIES[0], { project: world.shape === 'own' ? null : 'project:other' });

    await expect(restore(await world.context(), [other.id, retired.id])).rejects.toThrow(/live again/);
    expect(await world.live()).toHaveLength(1);
  });

  test('add, restore and doctor allow one text in two projects exactly where the index does', async () => {
    const retired = await world.add(COPIES[0], { project: 'project:north', deleted_at: new Date() });
    await world.add(COPIES[0], { project: 'project:south' });
    const cems = await world.context();

    const results = await Promise.allSettled([restore(cems, [retired.id]), add(cems, { content: COPIES[0] })]);

    const refusals = results.flatMap(({ reason }) => reason?.message.match(/live again|already has/)[0] ?? []);
    expect(refusals).toEqual(world.shape === 'own' ? [] : ['live again', 'already has']);
    expect(await world.live()).toHaveLength(3 - refusals.length);
    expect((await countFaults(cems.store)).twins).toBe(0);
  });

  test('a pin protects, and can be undone', async () => {
    const [covered] = await world.pair(...COVERED, 0.9, { tags: ['glaze'] });

    const run = await setPinned(await world.context(), [covered.id], 'pin');
    await world.consolidate();

    expect(await world.texts()).toEqual(COVERED);
    await world.undo(run);
    expect((await world.row(covered)).tags).toEqual(['glaze']);
  });

  test('history follows a memory into its successor, and on from there', async () => {
    const [first, second] = await world.pair(...PARAPHRASES, 0.9);
    const copy = await world.add(PARAPHRASES[1].toLowerCase(), { near: second });
    await world.pair(...COVERED, 0.9);
    const { run_id } = await world.consolidate();

    for (const { id } of [copy, first]) {
      expect((await history(await world.context(), id)).changes).toMatchObject([
        { run_id, reason: 'same wording', memories: [{ id: second.id }, { id: copy.id, into: second.id }] },
        { run_id, score: 0.9, memories: [{ content: first.text, new_content: MERGED }, { id: second.id }] },
      ]);
    }
  });

  test('an added memory can be undone, and is not added twice', async () => {
    const cems = await world.context();

    const run = await add(cems, { content: 'The gate code is 4711.', tags: 'gate, code' });

    expect(await world.live()).toMatchObject([{ content: 'The gate code is 4711.', tags: ['gate', 'code'] }]);
    await expect(add(cems, { content: 'The gate code is 4711.' })).rejects.toThrow(/already has/);
    await world.undo(run);
    expect(await world.texts()).toEqual([]);
  });

  test('undo spares an added memory that has taken in another', async () => {
    const run = await add(await world.context(), { content: COPIES[0] });
    await add(await world.context(), { content: COPIES[1] });
    await world.consolidate();

    expect((await world.undo(run)).skipped).toMatchObject([{ reason: expect.stringContaining('taken in') }]);
    expect(await world.texts()).toEqual([COPIES[0]]);
  });

  test.each([
    ['by its owner, stays deleted', (copy) => world.update(copy, { deleted_at: new Date() }), [COPIES[0]]],
    ['by an undo, comes back', (_, restoring) => world.undo(restoring), COPIES],
  ])('when a merge is undone, a source that was restored and then deleted %s', async (_, remove, texts) => {
    const [, copy] = await world.pair(...COPIES, 0.99);
    const merging = await world.consolidate();
    await remove(copy, await restore(await world.context(), [copy.id]));

    await world.undo(merging);

    expect(await world.texts()).toEqual(texts);
  });

  test('undoing an old pin leaves a newer one', async () => {
    const memory = await world.add(COPIES[0]);
    const runs = [];
    for (const kind of ['pin', 'unpin', 'pin']) runs.push(await setPinned(await world.context(), [memory.id], kind));

    await world.undo(runs[0]);

    expect((await world.row(memory)).tags).toEqual(['pinned']);
  });

  test("search finds one user's live memories, nearest first, and they count as shown", async () => {
    const query = await world.add('Where is the kiln?', { user: 'bo' });
    const far = await world.add('The kiln is hot.', { near: query, cosine: 0.6, days: 100 });
    const close = await world.add('The kiln is in the yard.', { near: query, cosine: 0.9 });
    await world.add('The kiln was in the shed.', { near: query, deleted_at: new Date() });
    await world.add('A memory with no direction.', { vector: Array(WIDTH).fill(0) });
    const cems = await world.context();

    const hits = await search({ ...cems, userId: await world.user('ada') }, query.text, { limit: 10 });

    expect(hits.map(({ id }) => id)).toEqual([close.id, far.id]);
    expect(await world.row(far)).toMatchObject({ shown_count: 1, last_shown_at: expect.any(Date) });
    await expect(search(cems, query.text, { limit: 10 })).rejects.toThrow(/--user/);
  });
});

describeStores(
  'the commands',
  (world) => {
    test('purge shows the count, needs --yes, and spares what is live or recent', async () => {
      await world.add('Retired long ago.', { deleted_at: daysAgo(31) });
      await world.add('Retired lately.', { deleted_at: daysAgo(29) });
      await world.add('Old and live.', { days: 400 });

      expectFailure(await world.cems(['purge', '--older-than', '30']), 2, /1 memory retired 30 days ago/, /--yes/);
      expect(jsonOf(await world.runCems(['purge', '--older-than', '30', '--yes', '--json'])).destroyed).toBe(1);

      expect(await world.query('select content from memory_documents order by 1')).toEqual([
        { content: 'Old and live.' },
        { content: 'Retired lately.' },
      ]);
    });

    test('list filters, and shows control sequences without running them', async () => {
      await world.add('Wipe \u001b[2J\u009b2J the screen.', {
        project: 'project:shop',
        tags: ['\u001b]0;title\u0007'],
      });
      await world.add('Another project.', { project: 'project:yard' });
      await world.add('Retired.', { project: 'project:shop', deleted_at: new Date() });

      const { stdout } = await world.runCems(['list', '--project', 'shop'], {
        env: { FORCE_COLOR: '1', NO_COLOR: '1' },
      });

      expect(stdout).toContain('Wipe \\u001b[2J\\u009b2J the screen.\n\n1 live memory.');
      expect(stdout).not.toMatch(/(?!\n)\p{Cc}/u);
    });

    test('a reader that leaves early is no failure', async () => {
      await world.add('A note.');
      const { child, finished } = await world.startCems(['export']);
      child.stdout.destroy();

      expect(await finished).toMatchObject({ code: 0, stderr: '' });
    });
  },
  ['own'],
);
