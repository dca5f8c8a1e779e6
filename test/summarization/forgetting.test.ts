import { expect, test } from 'vitest';
import { onTask, runnerOf, summaries, summaryText } from '../support/jobs.ts';
import { addNotes, note, numbersIn, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

/** No scanner would take it for a secret. */
const TOKEN = 'quillfeather';

describeStores('a summary loses what its owner took back', (world) => {
  const summarize = runnerOf(world, 'summarization');
  const summarized = async () => numbersIn(await summaryText(world));
  const remove = (memory) => world.update(memory, { deleted_at: new Date() });

  /** A summary whose first item holds both the token and note 1. */
  async function summarizeLeak(options = {}) {
    const leak = await world.add(`The gate opens to ${TOKEN}.`, { days: 120, last_shown_at: new Date() });
    const notes = await addNotes(world, 3, { days: 40, ...options });
    await summarize();
    expect(await summaryText(world)).toContain(TOKEN);
    return { leak, notes };
  }

  test.each([
    ['deleted', remove],
    ['destroyed', (leak) => world.destroy(leak)],
    ['edited', (leak) => world.edit(leak, 'The gate opens to a word in the vault.')],
    ['moved to another scope', (leak) => world.update(leak, { scope: 'shared' })],
  ])('a token leaves when its memory is %s, and the rest stays', async (_, takeBack) => {
    await takeBack((await summarizeLeak()).leak);

    await summarize();

    expect(await summaryText(world)).not.toContain(TOKEN);
    expect(await summarized()).toEqual(range(3));
    expect(await summaries(world)).toHaveLength(1);
  });

  test('it leaves while the model is down, and pruned memories that shared its item come back later', async () => {
    world.provider.condense = ({ memories }) => [
      { text: memories.map(({ text }) => text).join(' '), sources: memories.map(({ id }) => id) },
    ];
    await remove((await summarizeLeak({ days: 100 })).leak);
    onTask(world, 'condense_memories', () => ({ content: '' }));

    expect((await summarize()).exit_code).toBe(3);
    expect(await summaryText(world)).not.toContain(TOKEN);

    world.heal();
    await summarize();
    expect(await summarized()).toEqual(range(3));
  });

  test.each([
    ['before', true],
    ['after', false],
  ])('destroyed %s the update, it leaves the journal and every cache', async (_, first) => {
    const { leak } = await summarizeLeak();
    await addNotes(world, 1, { from: 4, days: 40 });
    await summarize();

    await (first ? world.destroy(leak) : remove(leak));
    await summarize();
    await world.destroy(leak);

    expect(await world.tablesHolding(TOKEN)).toEqual([]);
  });

  test('a summary whose sources are all destroyed is retired with none of their words', async () => {
    const { leak, notes } = await summarizeLeak();
    for (const memory of [leak, ...notes]) await world.destroy(memory);

    await summarize();

    expect(await world.live()).toEqual([]);
    expect(JSON.stringify(await world.store.dump())).not.toContain(TOKEN);
  });

  test('a pruned memory that is restored and then deleted leaves too', async () => {
    const [first] = await addNotes(world, 4, { days: 100 });
    await summarize();
    await world.update(first, { deleted_at: null });
    await remove(first);

    await summarize();

    expect(await summarized()).toEqual([2, 3, 4]);
  });

  test('an addition that is undone is not redone, no undo brings erased words back, and a later deletion counts', async () => {
    const notes = await addNotes(world, 6, { days: 40 });
    await summarize();
    await world.edit(notes[0], note(9));
    await world.undo(await summarize());

    await summarize();
    expect(await summarized()).toEqual([3, 4, 5, 6]);

    await remove(notes[5]);
    await summarize();
    expect(await summarized()).toEqual([3, 4, 5]);
  });
});
