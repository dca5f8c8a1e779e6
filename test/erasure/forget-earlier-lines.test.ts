import { expect, test } from 'vitest';
import { mem0 } from '../sources/applications.ts';
import { describeSites } from '../sources/site.ts';
import { OTHER, WIDE } from '../sources/texts.ts';
import { expectFailure, jsonOf } from '../support/cli.ts';
import { range } from '../support/notes.ts';
import { failAfterStatements } from '../support/statement-faults.ts';

const createFact = (count) => `The parcel depot in the north has loading bay count ${count}.`;
const createCommand = (count) => ['forget', '--matching', `count ${count}`, '--hard', '--yes'];
const listCounts = (text) => text.match(/(?<=count )\d/g).join(' ');

describeSites('forget --matching with a match in an "Earlier" line', [mem0(true)], (site) => {
  /** Returns the memory that reads "count 3 / Earlier: count 2 / Earlier: count 1". */
  async function addSupersededFacts({ isOneRun = false } = {}) {
    await site.add(OTHER);
    let newest;
    for (const count of range(3)) {
      newest = await site.add(createFact(count), { days: 40 - 10 * count });
      if (count === 3 || !isOneRun) await site.json(['maintenance', '--job', 'all', '--full-sweep'], WIDE);
    }
    const text = await readSurvivor();
    expect(listCounts(text)).toBe('3 2 1');
    return { ...newest, text };
  }

  async function readSurvivor() {
    const texts = (await site.texts()).filter((text) => text !== OTHER);
    expect(texts).toHaveLength(1);
    return texts[0];
  }

  async function expectOnlyCountErased(count, expectedCounts) {
    expect(listCounts(await readSurvivor())).toBe(expectedCounts);
    expect(await site.tablesHolding(`count ${count}`)).toEqual([]);
    await site.expectSound();
  }

  const SITUATIONS = [
    ['at once', () => {}],
    [
      'on day 31',
      async () => {
        await site.passDays(31);
        expect((await site.sweep()).results.retired_expired).toBe(2);
      },
    ],
    ['after the application appended a line', (memory) => site.edit(memory, `${memory.text}\nVans queue outside.`)],
    [
      'after the application appended to the last line',
      (memory) => site.edit(memory, `${memory.text} Vans queue outside.`),
    ],
  ];

  test.each(SITUATIONS)(
    'removes only that line when it is run again after HTTP 401, %s',
    async (situation, prepare) => {
      await prepare(await addSupersededFacts());
      site.provider.intercept = () => ({ status: 401 });
      expectFailure(await site.cems(createCommand(1)), 1, /401/);
      site.provider.intercept = undefined;

      await site.json(createCommand(1));

      await expectOnlyCountErased(1, '3 2');
      expect((await readSurvivor()).includes('Vans queue outside.')).toBe(situation.includes('appended'));
    },
  );

  test('fails status --check while it is interrupted, and says when it completes', async () => {
    await addSupersededFacts();
    site.provider.intercept = () => ({ status: 401 });
    await site.cems(createCommand(1));
    site.provider.intercept = undefined;

    expectFailure(await site.cems(['status', '--check']), 1, /erasure was interrupted/);
    expect((await site.json(createCommand(1))).notes.join()).toMatch(/Completed an earlier erasure/);
    await site.json(['status', '--check']);
  });

  test.each(SITUATIONS.slice(0, 2))('removes only that line wherever it is interrupted, %s', async (_, prepare) => {
    let interruptionCount = 0;
    for (let statementCount = 20, wasInterrupted = true; wasInterrupted; statementCount += 13) {
      await site.start();
      await prepare(await addSupersededFacts());
      wasInterrupted = await failAfterStatements(statementCount, () => site.cems(createCommand(1)));
      interruptionCount += Number(wasInterrupted);

      await site.json(createCommand(1));

      await expectOnlyCountErased(1, '3 2');
    }
    expect(interruptionCount).toBeGreaterThan(2);
  });

  test.each([
    [1, '3 2', false],
    [1, '3 2', true],
    [2, '3 1', false],
    [2, '3 1', true],
  ])(
    'for count %i leaves %s, and no superseded row returns (superseded in one run: %s)',
    async (count, expected, isOneRun) => {
      await addSupersededFacts({ isOneRun });

      await site.json(createCommand(count));
      await site.json(['maintenance', '--job', 'all'], WIDE);

      await expectOnlyCountErased(count, expected);
    },
  );

  test('removes one line after the other, also by id', async () => {
    await addSupersededFacts();
    await site.json(createCommand(1));
    const [retired] = (await site.json(['list', '--retired'])).memories;

    await site.json(['forget', retired.id, '--hard', '--yes']);

    await expectOnlyCountErased(2, '3');
  });

  test('shows the line that it removes, and the whole of each text that it destroys', async () => {
    const memory = await addSupersededFacts();
    const longText = `Zeppelin ${'hangar '.repeat(200)}closed.`;
    await site.add(longText);

    const lineMatch = await site.cems(['forget', '--matching', 'count 1', '--hard']);
    const currentMatch = await site.cems(['forget', '--matching', 'count 3', '--hard']);
    const longMatch = await site.cems(['forget', '--matching', 'Zeppelin', '--hard']);

    expectFailure(lineMatch, 2, /only this line: Earlier .*count 1/, /destroy 1 memory .*remove "Earlier" lines/);
    expect(lineMatch.stderr).not.toMatch(/count [23]/);
    for (const line of memory.text.split('\n')) expect(currentMatch.stderr).toContain(line);
    expect(longMatch.stderr).toContain(longText);
  });

  test('without --hard can be undone on day 31', async () => {
    const { text } = await addSupersededFacts();
    await SITUATIONS[1][1]();

    const { run_id, redacted } = await site.json(['forget', '--matching', 'count 1', '--yes']);
    expect([listCounts(await readSurvivor()), redacted.length]).toEqual(['3 2', 1]);

    jsonOf(await site.cems(['undo', run_id, '--json']));
    expect(await readSurvivor()).toBe(text);
  });

  test('the application erases the lines by writing the current part alone', async () => {
    const memory = await addSupersededFacts();
    await site.edit(memory, createFact(3));

    await site.json(['maintenance', '--job', 'all'], WIDE);
    expect(await readSurvivor()).toBe(createFact(3));

    await site.json(['purge', '--yes']);
    await expectOnlyCountErased(1, '3');
    await expectOnlyCountErased(2, '3');
  });
});
