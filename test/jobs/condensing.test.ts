import { beforeEach, describe, expect, test } from 'vitest';
import { skipWaits } from '../support/clock.ts';
import { condensed, onTask, runnerOf, said } from '../support/jobs.ts';
import { addNotes, addObservations, note, numbersIn, range } from '../support/notes.ts';
import { answerTask } from '../support/simulated-provider.ts';
import { describeStores } from '../support/world.ts';

beforeEach(skipWaits);

const BROKEN_REPLIES = [
  ['HTTP 500', { status: 500 }, /500/],
  ['empty text', { content: '' }, /empty/],
  ['only spaces', { content: '  \n' }, /empty/],
  ['prose', { content: 'Sorry, please send more detail.' }, /JSON/],
  ['a cut-off reply', { finish_reason: 'length' }, /cut off/],
  ['an item without text', { content: { items: [{ text: null, sources: [1] }] } }, /item/],
];

describeStores('the jobs that condense', (world) => {
  const add = {
    reflect: (count, options?) => addObservations(world, count, options),
    summarization: (count, options?) => addNotes(world, count, { days: 100, ...options }),
  };

  describe.each(['reflect', 'summarization'])('%s', (job) => {
    const run = runnerOf(world, job);
    const onCondense = (reply) => onTask(world, 'condense_memories', reply);
    const untouched = async () =>
      numbersIn(
        (await world.live())
          .filter((row) => !row.source)
          .map((row) => row.content)
          .join(' '),
      );

    test('while embeddings are down the sources stay, and the answer is not paid for again', async () => {
      await add[job](12);
      const before = await world.snapshot();
      onTask(world, 'embeddings', () => ({ status: 503 }));

      expect((await run()).exit_code).toBe(3);
      expect(await world.snapshot()).toEqual(before);

      world.heal();
      expect(await run()).toMatchObject({ exit_code: 0, usage: { chat_calls: 0 } });
      expect(await untouched()).toEqual([]);
    });

    test('no vector of another model is written, and the report names reindex', async () => {
      await add[job](12);
      const before = await world.snapshot();

      expect(said(await run({ env: { CEMS_EMBEDDING_MODEL: 'another-embedder' } }))).toMatch(/--job reindex/);
      expect(await world.snapshot()).toEqual(before);
    });

    test('no prompt or result mixes users, scopes or teams', async () => {
      const audiences = [{}, { user: 'ben' }, { scope: 'shared' }, ...(await world.createTeamScopes(['red', 'blue']))];
      const firsts = [];
      for (const [index, audience] of audiences.entries())
        firsts.push(...(await add[job](10, { from: index * 100, ...audience })).slice(0, 1));
      const wallsIn = (text) => [...new Set(numbersIn(text).map((n) => Math.floor(n / 100)))];

      await run();

      expect(
        condensed(world)
          .map((texts) => wallsIn(texts.join(' ')))
          .toSorted(),
      ).toEqual(range(audiences.length, 0).map((n) => [n]));
      expect(await untouched()).toEqual([]);
      for (const row of await world.live()) {
        const first = await world.row(firsts[wallsIn(row.content)[0]]);
        for (const column of ['user_id', 'scope', 'team_id']) expect(row[column]).toBe(first[column]);
      }
    });

    test.each(BROKEN_REPLIES)(
      '%s stores and retires nothing, and a later run does the work',
      async (_, reply, cause) => {
        await add[job](12);
        const before = await world.snapshot();
        onCondense(() => reply);

        const report = await run();

        expect(report).toMatchObject({ exit_code: 3, results: { left_undone: 12 } });
        expect(said(report)).toMatch(cause);
        expect(await world.snapshot()).toEqual(before);
        world.heal();
        await world.passDays(10);
        expect((await run()).exit_code).toBe(0);
        expect(await untouched()).toEqual([]);
      },
    );

    test.each([
      ['a code fence', (json) => `\`\`\`json\n${json}\n\`\`\``],
      ['a think block', (json) => `<think>Perhaps {"items": []}? No.</think>\n${json}`],
    ])('an answer with %s is read on the first call', async (_, wrap) => {
      // A summary leaves out a memory with a fence of its own.
      const grease = job === 'reflect' ? '```grease```' : '`grease`';
      await add[job](12, { text: (n) => `Valve V${n} takes ${grease}.` });
      onCondense((request) => ({ content: wrap(JSON.stringify(answerTask(world.provider, request))) }));

      expect((await run()).exit_code).toBe(0);
      expect(condensed(world)).toHaveLength(1);
      expect(await untouched()).toEqual([]);
    });

    test('a request that is cut off is retried smaller', async () => {
      await add[job](16);
      onCondense(({ input }) => (input.memories.length > 4 ? { finish_reason: 'length' } : undefined));

      expect((await run()).exit_code).toBe(0);
      expect(await untouched()).toEqual([]);
    });

    test('a memory that always breaks the reply blocks few others, costs few calls, and is parked', async () => {
      await add[job](32);
      onCondense(({ input }) =>
        input.memories.some(({ text }) => text === note(7)) ? { content: '{"items": [' } : undefined,
      );

      expect((await run()).exit_code).toBe(3);
      expect(await untouched()).toContain(7);
      expect((await untouched()).length).toBeLessThanOrEqual(3);
      expect(condensed(world).length).toBeLessThanOrEqual(12);

      const texts = await world.texts();
      await run();
      await run();
      const parked = await run();
      expect(parked).toMatchObject({ exit_code: 0, usage: { chat_calls: 0 } });
      expect(parked.results.parked).toBeGreaterThan(0);
      expect(await world.texts()).toEqual(texts);
    });

    test('--max-calls counts failed calls', async () => {
      await add[job](40);
      onCondense(() => ({ content: '' }));

      expect((await run({ maxCalls: 3 })).exit_code).toBe(3);
      expect(world.asked()).toHaveLength(3);
    });

    test('a budget leaves work for the next run, which serves the user who waited', async () => {
      await add[job](10);
      await add[job](10, { user: 'ben', from: 101 });

      expect(await run({ maxCalls: 2 })).toMatchObject({ exit_code: 3, results: { left_undone: 10 } });
      expect((await run({ maxCalls: 2 })).exit_code).toBe(0);
      expect(await untouched()).toEqual([]);
    });

    test('--max-tokens stops a request that it cannot pay for', async () => {
      await add[job](10);

      expect(said(await run({ maxTokens: 50 }))).toMatch(/--max-tokens/);
      expect(world.asked()).toEqual([]);
    });
  });
});
