import { beforeEach, expect, test } from 'vitest';
import { skipWaits } from '../support/clock.ts';
import { COVERED, copies, covered, PARAPHRASES } from '../support/examples.ts';
import { describeStores } from '../support/world.ts';

beforeEach(skipWaits);

describeStores('nothing is skipped silently', (world) => {
  const failChat = (reply) => {
    world.provider.intercept = ({ task }) => (task === 'embeddings' ? undefined : reply);
  };
  const outage = { status: 503 };

  test('an empty run says why', async () => {
    const report = await world.consolidate();

    expect(report).toMatchObject({ exit_code: 0, results: { memories_checked: 0 } });
    expect(report.notes).not.toEqual([]);
  });

  test('pairs that met an outage are judged when the model returns ten days later', async () => {
    await world.pairs(3, covered, 0.9);
    failChat(outage);
    expect((await world.consolidate()).exit_code).toBe(3);
    await world.passDays(10);
    world.heal();

    expect((await world.consolidate()).results.duplicates_merged).toBe(3);
  });

  test('an outage of several nights parks nothing', async () => {
    await world.pairs(3, covered, 0.9);
    failChat(outage);
    for (let night = 1; night <= 4; night++) expect((await world.consolidate()).exit_code, `night ${night}`).toBe(3);
    world.heal();

    expect((await world.consolidate()).results.duplicates_merged).toBe(3);
  });

  test('--max-calls counts failed calls and retries', async () => {
    await world.pairs(150, covered, 0.9);
    failChat(outage);

    expect((await world.consolidate({ maxCalls: 10 })).exit_code).toBe(3);
    expect(world.asked().length).toBeLessThanOrEqual(10);
  });

  test.each([
    [{ maxCalls: 1 }, /--max-calls/],
    [{ maxTokens: 4000 }, /--max-tokens|CEMS_MAX_TOKENS/],
  ])('work left by the budget %j is reported, and finished later without paying twice', async (budget, remedy) => {
    await world.pairs(100, covered, 0.9);

    const limited = await world.consolidate(budget);

    expect(limited.exit_code).toBe(3);
    expect(limited.problems.join('\n')).toMatch(remedy);
    expect(limited.results.llm_classifications).toBeGreaterThan(0);
    expect(world.provider.usage.promptTokens).toBeLessThanOrEqual(4000);
    await world.passDays(10);
    expect((await world.consolidate()).exit_code).toBe(0);
    expect(await world.texts()).toHaveLength(100);
    expect(world.judged()).toHaveLength(100);
  });

  test('under a budget, users who waited longest go first', async () => {
    const users = ['ada', 'bo', 'cy'];
    for (const user of users) await world.pairs(60, (n) => covered(`${user}-${n}`), 0.9, { user });

    for (const _ of users) await world.consolidate({ maxCalls: 1 });

    expect(
      world
        .asked()
        .map(({ input }) => input.pairs[0].a.text.match(/Crate (\w+)-/)[1])
        .toSorted(),
    ).toEqual(users);
  });

  test('when CEMS_MAX_TOKENS runs out each night, users who got no call come first the next', async () => {
    const users = ['ada', 'bo', 'cy', 'di'];
    for (const user of users) await world.pairs(30, (n) => covered(`${user}-${n}`), 0.9, { user });
    const served = new Set();

    for (const _night of users) {
      const waiting = users.filter((user) => !served.has(user));
      world.heal();
      expect((await world.consolidate({ env: { CEMS_MAX_TOKENS: '900' } })).exit_code).toBe(3);
      const called = world.asked().map(({ input }) => input.pairs[0].a.text.match(/Crate (\w+)-/)[1]);
      if (waiting.length > 0) expect(waiting).toContain(called[0]);
      for (const user of called) served.add(user);
    }

    expect([...served].sort()).toEqual(users);
  });

  test('what --limit left over is reached by a later run, even after it has left the window', async () => {
    await world.pairs(4, copies, 0.99);

    expect((await world.consolidate({ limit: 2 })).results.duplicates_merged).toBe(1);
    await world.passDays(10);

    expect((await world.consolidate()).results.duplicates_merged).toBe(3);
  });

  test('a pair that fails alone in three runs is parked until the model changes', async () => {
    await world.pair(...COVERED, 0.9);
    failChat({ content: 'Hmm.' });
    for (let run = 1; run <= 2; run++) expect((await world.consolidate()).exit_code).toBe(3);
    await world.consolidate();
    world.heal();

    const parked = await world.consolidate();

    expect(parked.exit_code).toBe(0);
    expect(parked.notes.join('\n')).toMatch(/parked/);
    expect(world.asked()).toEqual([]);
    expect((await world.consolidate({ env: { CEMS_LLM_MODEL: 'another-model' } })).results.duplicates_merged).toBe(1);
  });

  test('a refused rewrite is parked until its text changes', async () => {
    const [first] = await world.pair(...PARAPHRASES, 0.9);
    world.provider.merge = () => 'Printers exist.';
    await world.consolidate();
    world.provider.merge = undefined;
    world.heal();

    const parked = await world.consolidate();

    expect(parked.exit_code).toBe(0);
    expect(parked.notes.join('\n')).toMatch(/parked/);
    expect(world.asked()).toEqual([]);
    await world.edit(first, 'The label printer needs firmware 4.2 for stickers.', first.vector);
    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
  });

  test('a pair too large for the context is parked, not clipped, and every request fits', async () => {
    const manual = 'Check the seals, then bleed the line before the first start. '.repeat(50);
    await world.pair(`${manual}Sign here.`, `${manual}Date here.`, 0.9);
    await world.pairs(40, covered, 0.9);

    const report = await world.consolidate({ env: { CEMS_LLM_CONTEXT_TOKENS: '1500' } });

    expect(report).toMatchObject({ exit_code: 0, results: { duplicates_merged: 40 } });
    expect(report.notes.join('\n')).toMatch(/parked|too large/);
    expect(JSON.stringify(world.asked())).not.toContain('seals');
    for (const { promptTokens, body } of world.asked()) {
      expect(promptTokens + (body.max_tokens ?? body.max_completion_tokens)).toBeLessThanOrEqual(1500);
    }
  });
});
