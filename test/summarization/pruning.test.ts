import { expect, onTestFinished, test, vi } from 'vitest';
import { meanwhile, runnerOf, said, summaryText } from '../support/jobs.ts';
import { addNotes, note, numbersIn, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

describeStores('pruning', (world) => {
  const summarize = runnerOf(world, 'summarization');

  test.each(['UTC', 'Pacific/Kiritimati', 'America/Los_Angeles'])('90 days are the same in %s', async (zone) => {
    vi.stubEnv('TZ', zone);
    onTestFinished(() => vi.unstubAllEnvs());
    await world.add(note(1), { days: 90 - 1 / 24 });
    await world.add(note(2), { days: 90 + 1 / 24 });

    expect((await summarize()).results.memories_pruned).toBe(1);
    expect(await world.texts()).toEqual([note(1)]);
  });

  test('a stale memory that is due a summary is held until it has one', async () => {
    await addNotes(world, 3, { days: 100 });

    const waiting = await summarize({ env: { OPENAI_BASE_URL: undefined } });

    expect(waiting).toMatchObject({ exit_code: 0, results: { memories_pruned: 0 } });
    expect(said(waiting)).toMatch(/waiting for a chat model[\s\S]*held/);
    expect((await summarize()).results.memories_pruned).toBe(3);
  });

  test('--force does not lift the hold', async () => {
    await addNotes(world, 3, { days: 100 });
    world.provider.condense = () => [];

    expect((await summarize({ force: true })).results.memories_pruned).toBe(0);
  });

  test('a memory that is shown while its summary is being written is not pruned', async () => {
    const [first] = await addNotes(world, 3, { days: 100 });
    meanwhile(world, 'condense_memories', () => world.update(first, { last_shown_at: new Date() }));

    expect((await summarize()).results.memories_pruned).toBe(2);
    expect(await world.texts()).toContain(first.text);
  });

  test('pages reach every memory, although earlier ones retired some', async () => {
    for (const n of range(9)) await world.add(note(n), { days: 100, last_shown_at: n % 3 ? null : new Date() });
    const pages = [];

    for (let offset = 0; offset !== null && pages.length < 9; offset = pages.at(-1).next_offset)
      pages.push((await summarize({ limit: 4, offset })).results);

    expect(pages[0].old_memories_checked).toBe(4);
    expect(pages.map((page) => page.memories_pruned)).toEqual([3, 3, 0]);
    expect(numbersIn(await summaryText(world))).toEqual(range(9));
  });
});
