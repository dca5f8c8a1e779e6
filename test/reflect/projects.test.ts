import { beforeEach, expect, test } from 'vitest';
import { skipWaits } from '../support/clock.ts';
import { condensed, meanwhile, runnerOf, said } from '../support/jobs.ts';
import { addObservations, note, numbersIn, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

beforeEach(skipWaits);

describeStores('reflection on projects', (world) => {
  const reflect = runnerOf(world, 'reflect');

  test('ten observations become a smaller set that keeps their place, category, tags and counts', async () => {
    await addObservations(world, 10, { tags: ['ops'], shown_count: 3 });

    expect(await reflect()).toMatchObject({
      exit_code: 0,
      results: { projects_processed: 1, observations_before: 10, observations_after: 5, observations_removed: 10 },
    });

    const live = await world.live();
    expect(live).toHaveLength(5);
    for (const row of live) {
      expect(row).toMatchObject({ category: 'observation', source_ref: 'project:plant', shown_count: 6 });
      expect(row.tags.toSorted()).toEqual(['ops', 'reflected']);
    }
    expect(numbersIn((await world.texts()).join(' '))).toEqual(range(10));
  });

  test('nine in a project are too few, whatever other projects and categories hold', async () => {
    await addObservations(world, 9);
    await addObservations(world, 9, { from: 11, project: 'project:yard' });
    await addObservations(world, 10, { from: 21, category: 'general' });

    expect(said(await reflect())).toMatch(/2 projects.*fewer than 10/);
    expect(world.asked()).toEqual([]);
  });

  test('CEMS_REFLECT_CATEGORIES chooses the categories, and each result keeps its own', async () => {
    await addObservations(world, 6, { category: 'log' });
    await addObservations(world, 4, { from: 11, category: 'diary' });

    await reflect({ env: { CEMS_REFLECT_CATEGORIES: 'log,diary' } });

    const categories = (await world.live()).map((row) => [row.category, numbersIn(row.content)[0] > 10]);
    expect(categories.toSorted()).toEqual([...Array(2).fill(['diary', true]), ...Array(3).fill(['log', false])]);
  });

  test('a pinned observation and a session that is still being written are left alone', async () => {
    const session = (n, days) => ({ from: n, days, category: 'session-summary', tags: [`session:${n}`] });
    await addObservations(world, 8);
    await addObservations(world, 1, session(11, 2));
    await addObservations(world, 1, session(12, 2));
    const spared = [
      ...(await addObservations(world, 1, session(13, 0.5))),
      ...(await addObservations(world, 1, { from: 14, tags: ['pinned'] })),
    ];
    const before = [await world.row(spared[0]), await world.row(spared[1])];

    expect((await reflect()).results.observations_removed).toBe(10);

    expect([await world.row(spared[0]), await world.row(spared[1])]).toEqual(before);
    // The observer finds a memory by this tag, and would overwrite the reflection.
    expect((await world.live()).flatMap((row) => row.tags).filter((tag) => /^session/.test(tag))).toEqual([
      'session:13',
    ]);
  });

  test('four nights with nothing new cost one night of calls, and the set shrinks once', async () => {
    await addObservations(world, 24);
    await reflect();
    const texts = await world.texts();
    world.heal();

    for (const _night of range(3)) {
      await world.passDays(1);
      expect(said(await reflect())).toMatch(/no new observation/);
    }

    expect(texts).toHaveLength(12);
    expect(await world.texts()).toEqual(texts);
    expect(world.asked()).toEqual([]);
  });

  test('new observations bring earlier results back in, but none is reworded for nothing', async () => {
    await addObservations(world, 20);
    await reflect();
    const earlier = await world.texts();
    await addObservations(world, 2, { from: 21, days: 0 });
    world.heal();
    world.provider.condense = ({ memories }) => [
      ...memories.slice(0, 10).map(({ id, text }) => ({ text: text.replaceAll('Valve ', ''), sources: [id] })),
      { text: `${note(21)} ${note(22)}`, sources: [11, 12] },
    ];

    await reflect();

    expect(condensed(world)[0]).toHaveLength(12);
    expect(await world.texts()).toEqual([...earlier, `${note(21)} ${note(22)}`]);
  });

  test('a project is replaced whole or not at all', async () => {
    await addObservations(world, 12);
    const before = await world.snapshot();
    await world.query(`alter table memory_chunks add constraint refuse_last check (content not like '%V11 %V12 %')`);

    const report = await reflect().finally(() => world.query('alter table memory_chunks drop constraint refuse_last'));

    expect(report.success).toBe(false);
    expect(await world.snapshot()).toEqual(before);
  });

  test.each([
    ['edits', (memory) => world.edit(memory, note(99)), [...range(11, 2), 99]],
    ['pins', (memory) => world.update(memory, { tags: ['pinned'] }), range(12)],
    ['deletes', (memory) => world.update(memory, { deleted_at: new Date() }), range(11, 2)],
    ['destroys', (memory) => world.destroy(memory), range(11, 2)],
  ])('an agent that %s an observation meanwhile wins, and the next run looks again', async (_, act, numbers) => {
    const [first] = await addObservations(world, 12);
    meanwhile(world, 'condense_memories', () => act(first));

    expect((await reflect()).results).toMatchObject({ observations_removed: 0, changes_dropped: 1 });

    expect((await reflect()).results.projects_processed).toBe(1);
    expect(numbersIn((await world.texts()).join(' '))).toEqual(numbers);
  });

  test('a project larger than the context goes in parts, and an observation that cannot fit is counted', async () => {
    await addObservations(world, 120);
    const [huge] = await addObservations(world, 1, { text: () => 'The manual goes on. '.repeat(500) });

    const report = await reflect({ env: { CEMS_LLM_CONTEXT_TOKENS: '2048' } });

    expect(report).toMatchObject({ exit_code: 0, results: { projects_processed: 1, parked: 1 } });
    expect(condensed(world).flat().toSorted()).toEqual(range(120).map(note).toSorted());
    for (const { promptTokens, body } of world.asked())
      expect(promptTokens + body.max_tokens).toBeLessThanOrEqual(2048);
    expect(await world.texts()).toContain(huge.text);
  });

  test('--limit and --offset page through projects', async () => {
    for (const n of range(3)) await addObservations(world, 10, { from: n * 100, project: `project:p${n}` });

    const first = await reflect({ limit: 2 });
    const second = await reflect({ limit: 2, offset: first.results.next_offset });

    expect(first.results).toMatchObject({ projects_processed: 2, beyond_limit: 1, next_offset: 2 });
    expect(second.results).toMatchObject({ projects_processed: 1, next_offset: null });
    expect(await world.live()).toHaveLength(15);
  });

  test('an observation that is restored through the server is not condensed again', async () => {
    const [first] = await addObservations(world, 24);
    await reflect();
    await world.update(first, { deleted_at: null });
    await addObservations(world, 2, { from: 31 });

    expect((await reflect()).results.projects_processed).toBe(1);
    expect(await world.texts()).toContain(first.text);
  });
});
