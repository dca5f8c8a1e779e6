import { describe, expect, test } from 'vitest';
import { checkFile } from '../../src/transfer/check-file.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { CONFLICT, COPIES } from '../support/examples.ts';
import { bytesOf } from '../support/files.ts';
import { runnerOf, said, summaries, summaryText } from '../support/jobs.ts';
import { addManyNotes, addNotes, note, numbersIn, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

const AGEING = [
  { job: 'summarization', retired: 'memories_pruned', setting: 'CEMS_STALE_DAYS', days: 90 },
  { job: 'reindex', retired: 'memories_archived', setting: 'CEMS_ARCHIVE_DAYS', days: 180 },
];
const yesterday = () => new Date(Date.now() - 86_400_000);

describeStores('ageing', (world) => {
  /** Idle memories in categories too small for a summary. */
  const addUnsummarized = (count, options = {}) =>
    addManyNotes(world, count, { days: 200, category: (n) => `topic-${n}`, ...options });

  describe.each(AGEING)('$job', ({ job, retired, setting, days }) => {
    const run = runnerOf(world, job);

    test(`retires what was neither updated nor shown for ${days} days`, async () => {
      await world.add(note(1), { days: 200, category: 'a', last_shown_at: yesterday() });
      await world.add(note(2), { days: 200, category: 'b', updated_at: yesterday() });
      await world.add(note(3), { days: days - 0.05, category: 'c' });
      const idle = await world.add(note(4), { days: days + 0.05, category: 'd' });

      expect((await run()).results[retired]).toBe(1);
      expect(await world.texts()).toEqual([note(1), note(2), note(3)]);
      expect((await world.row(idle)).content).toBe(note(4));
    });

    test('spares pinned memories and protected categories, and gate rules whatever the setting', async () => {
      await world.add(note(1), { days: 400, tags: ['pinned'] });
      await world.add(note(2), { days: 400, category: 'gate-rules' });
      await world.add(note(3), { days: 400, category: 'lore' });
      await world.add(note(4), { days: 400, category: 'preferences' });

      await run({ force: true, env: { CEMS_PROTECTED_CATEGORIES: 'lore' } });

      expect(await world.texts()).toEqual([note(1), note(2), note(3)]);
    });

    test(`${setting} sets the age, or turns it off`, async () => {
      await world.add(note(1), { days: 400 });
      await world.add(note(2), { days: 20 });

      expect(said(await run({ env: { [setting]: 'off' } }))).toContain(setting);
      expect(await world.live()).toHaveLength(2);
      expect((await run({ env: { [setting]: '10' } })).results[retired]).toBe(2);
    });

    test('a memory that is restored through the server stays', async () => {
      const memory = await world.add(note(1), { days: 400 });
      expect((await run()).results[retired]).toBe(1);
      await world.update(memory, { deleted_at: null });
      await world.passDays(31);
      await world.stayActive();

      await run();

      expect(await world.texts()).toEqual([note(1)]);
    });

    test('the brake holds for one user, says why, and yields to --force', async () => {
      await addUnsummarized(101);
      await world.add(note(1), { days: 200, user: 'ben' });

      const braked = await run();

      expect(braked).toMatchObject({ exit_code: 3, results: { [retired]: 1, left_undone: 101 } });
      expect(said(braked)).toMatch(/brake.*ada.*--force/);
      expect(await run({ force: true })).toMatchObject({ exit_code: 0, results: { [retired]: 101 } });
    });

    test.each([
      [10, 0, 10],
      [11, 0, 0],
      [100, 0, 0],
      [30, 29, 0],
      [101, 101, 101],
    ])('of %i idle memories beside %i fresh ones it lets %i go, and exits 0', async (idle, fresh, gone) => {
      await addUnsummarized(idle);
      await addManyNotes(world, fresh, { from: 1000 });

      const report = await run();

      expect(report).toMatchObject({ exit_code: 0, results: { [retired]: gone } });
      expect(report.results.spared_by_brake ?? 0).toBe(idle - gone);
    });

    test('the brake holds on 300 through every page', async () => {
      await addUnsummarized(300);

      for (const page of [{}, { limit: 100 }, { limit: 100 }, { limit: 100, offset: 100 }, { limit: 5 }])
        expect(await run(page)).toMatchObject({ exit_code: 3, results: { [retired]: 0 } });
    });

    test.each([3, 100])('%i old memories of a user who is away stay, until --force', async (count) => {
      await addUnsummarized(count);
      await world.forgetImports();

      const report = await run();

      expect(report).toMatchObject({ exit_code: 0, results: { [retired]: 0, spared_user_away: count } });
      expect(said(report)).toMatch(/away.*--force/);
      expect((await run({ force: true })).results[retired]).toBe(count);
    });

    test('a user who returns loses nothing that night, and the pause never counts as idle', async () => {
      await world.add(note(1), { days: 200, category: 'a' });
      await world.add(note(2), { days: 200 + days, category: 'b' });
      await world.forgetImports();
      await world.consolidate();
      await world.add(note(3), { days: 0, category: 'preferences' });

      await run();
      expect(await world.texts()).toEqual([note(2), note(1), note(3)]);

      await world.passDays(2);
      await run();
      expect(await world.texts()).toEqual([note(1), note(3)]);

      await world.passDays(days);
      await world.stayActive();
      await run();
      expect(await world.texts()).toEqual([note(3)]);
    });

    test('a merge is no activity, and does not make an idle memory fresh', async () => {
      await world.pair(...COPIES, 0.99, { days: 200 });
      await world.forgetImports();
      expect((await world.consolidate({ fullSweep: true })).results.duplicates_merged).toBe(1);

      expect((await run()).results.spared_user_away).toBe(1);
      expect((await run({ force: true })).results[retired]).toBe(1);
    });

    test('a survivor is as fresh as the freshest memory that it took in', async () => {
      await world.add(COPIES[1], { days: 3, near: await world.add(COPIES[0], { days: 200 }) });
      await world.consolidate();

      expect((await run()).results[retired]).toBe(0);
    });

    test('a memory whose use nobody records stays, and so does one that took it in', async () => {
      const [, foreign] = await world.pair(...COPIES, 0.99, { days: 200 });
      await world.query('insert into cems_ages (memory_id, use_recorded) values ($1, false)', foreign.id);
      await world.consolidate({ fullSweep: true });

      const report = await run();

      expect(report.results).toMatchObject({ [retired]: 0, spared_use_unknown: 1 });
      expect(said(report)).toMatch(/record use.*--force/);
      expect((await run({ force: true })).results[retired]).toBe(1);
    });

    test('a side of an open conflict stays even with --force, and the conflict stays open', async () => {
      await world.add(CONFLICT[1], { near: await world.add(CONFLICT[0], { days: 200 }), cosine: 0.9 });
      await world.consolidate();

      expect((await run({ force: true })).results).toMatchObject({ [retired]: 0, spared_in_conflict: 1 });
      expect(await world.conflicts()).toHaveLength(1);
    });

    test('a summary of pruned memories stays when its category is not protected', async () => {
      await addNotes(world, 3, { days: 100 });
      await runnerOf(world, 'summarization')();
      await world.passDays(400);

      await run({ force: true, env: { CEMS_PROTECTED_CATEGORIES: 'lore' } });

      expect(numbersIn(await summaryText(world))).toEqual([1, 2, 3]);
    });
  });

  test.each([3, 100])('with no model, --job all keeps all %i memories of a user who is away', async (count) => {
    await addManyNotes(world, count, { days: 200 });
    await world.forgetImports();

    expect((await runnerOf(world, 'all')({ env: { OPENAI_BASE_URL: undefined } })).exit_code).toBe(0);
    expect(await world.live()).toHaveLength(count);
  });

  test('88 memories from a mem0 export all stay, 181 days later, although their user is active', async () => {
    const results = range(88).map((n) => ({ id: `m-${n}`, memory: note(n), user_id: 'ada', created_at: '2025-01-01' }));
    const file = await checkFile(bytesOf(JSON.stringify({ results })));
    await importMemories(await world.context(), file).finally(file.close);
    await world.passDays(181);
    await addManyNotes(world, 100, { from: 1000 });

    const { results: counts } = await runnerOf(world, 'all')({ env: { OPENAI_BASE_URL: undefined } });

    expect(counts.reindex).toMatchObject({ memories_archived: 0, spared_use_unknown: 88 });
    expect(await world.live()).toHaveLength(188);
  });

  test('two jobs share one brake, which lets go after 30 days', async () => {
    await addUnsummarized(37);
    await addManyNotes(world, 37, { from: 101, days: 200 });
    await addManyNotes(world, 26, { from: 201 });
    const env = { OPENAI_BASE_URL: undefined };

    expect((await runnerOf(world, 'all')({ env })).results).toMatchObject({
      summarization: { memories_pruned: 37 },
      reindex: { memories_archived: 0, spared_by_brake: 37 },
    });

    await world.passDays(31);
    await addManyNotes(world, 11, { from: 301 });
    expect((await runnerOf(world, 'reindex')({ env })).results.memories_archived).toBe(37);
  });

  test.each([
    ['states', undefined, 40],
    ['merely names', ({ memories }) => [{ text: 'Valves were serviced.', sources: memories.map(({ id }) => id) }], 0],
  ])(
    'of 40 memories that a summary %s, a user who is away loses only those that it states',
    async (_, condense, gone) => {
      await addManyNotes(world, 40, { days: 200 });
      await world.forgetImports();
      Object.assign(world.provider, { condense, judge: () => 'related' });

      await runnerOf(world, 'all')();

      expect(numbersIn(await summaryText(world))).toEqual(range(gone));
      expect((await world.live()).length - (await summaries(world)).length).toBe(40 - gone);
    },
  );

  test.each(['off', '365'])('with CEMS_STALE_DAYS=%s nothing is archived at 200 days', async (days) => {
    await world.add(note(1), { days: 200 });

    await runnerOf(world, 'all')({ env: { CEMS_STALE_DAYS: days } });

    expect(await world.texts()).toEqual([note(1)]);
  });

  test('protection holds however it was typed', async () => {
    const typed = [['Pinned'], [' pinned'], ['pinned; important'], ['pinned:true'], ['#PINNED']].map((tags) => ({
      tags,
    }));
    const guarded = [...typed, { category: 'Gate-Rules' }, { category: 'gate rules ' }, { category: 'Preferences' }];
    for (const [n, protection] of guarded.entries()) await world.add(note(n), { days: 400, ...protection });
    await world.add(note(99), { days: 400, tags: ['unpinned', 'pinned:false', 'not pinned'] });

    await runnerOf(world, 'reindex')({ force: true });

    expect(await world.texts()).toEqual(guarded.map((_, n) => note(n)));
  });

  test('reindex archives without waiting for a summary', async () => {
    await addNotes(world, 3, { days: 200 });

    expect((await runnerOf(world, 'reindex')()).results.memories_archived).toBe(3);
    expect(world.asked()).toEqual([]);
  });

  test('reindex leaves ages as they were', async () => {
    await world.add(note(1), { days: 100 });
    await world.query(`update memory_chunks set embedding = array_fill(0, array[vector_dims(embedding)])::vector`);
    const before = await world.live();

    expect((await runnerOf(world, 'reindex')({ fullSweep: true })).results.memories_reindexed).toBe(1);

    expect(await world.live()).toEqual(before);
    expect((await runnerOf(world, 'summarization')()).results.memories_pruned).toBe(1);
  });
});
