import { beforeEach, expect, test } from 'vitest';
import { skipWaits } from '../support/clock.ts';
import { COPIES, COVERED, copies } from '../support/examples.ts';
import { range } from '../support/notes.ts';
import { randomVector, vectorNear, WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

beforeEach(skipWaits);

describeStores('finding pairs', (world) => {
  test("this week's memory finds its year-old twin", async () => {
    const old = await world.add(COPIES[0], { days: 365 });
    await world.add(COPIES[1], { near: old, days: 2 });

    expect((await world.consolidate()).results).toMatchObject({ memories_checked: 1, duplicates_merged: 1 });
  });

  test('two old twins wait for --full-sweep, and the report says so', async () => {
    await world.pair(...COPIES, 0.99, { days: 40 });

    const nightly = await world.consolidate();
    expect(nightly.results.duplicates_merged).toBe(0);
    expect(nightly.notes.join('\n')).toContain('--full-sweep');

    expect((await world.consolidate({ fullSweep: true })).results.duplicates_merged).toBe(1);
  });

  test('what was written before a fortnight of missed nights is still looked at', async () => {
    await world.add('The van is parked behind the annex.');
    await world.consolidate();
    await world.passDays(1);
    await world.pair(...COPIES, 0.99, { days: 0 });
    await world.passDays(14);

    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
  });

  test('a memory that the agent edited is looked at again', async () => {
    const twin = await world.add(COPIES[0]);
    const edited = await world.add('The van is parked behind the annex.');
    await world.consolidate();
    await world.edit(edited, COPIES[1], twin.vector);

    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
  });

  test('a short memory that matches one chunk of a long one leaves it whole', async () => {
    const short = await world.add('Torque the flange bolts in a star pattern.');
    const section = (n) => `Section ${n} covers routine inspection of the boiler house. `.repeat(55);
    const texts = [`${short.text} ${section(1)}`, section(2), section(3)];
    const chunks = texts.map((text, i) => ({ text, vector: i === 0 ? short.vector : randomVector(text) }));
    const long = await world.add(texts.join(''), { chunks });
    world.provider.judge = (a) => ({ relation: 'duplicate', covered_by: a === short.text ? 'a' : 'b' });

    await world.consolidate();

    expect(await world.row(long)).toMatchObject({ content: long.text, deleted_at: null });
  });

  test("twins are found among 500 closer vectors of another user's", async () => {
    const [twin] = await world.pair(...COPIES, 0.985);
    await world.addAll(
      range(500, 0).map((n) => `Crowd note ${n}`),
      { user: 'bo', near: twin, cosine: 0.999 },
    );

    expect((await world.consolidate({ user: 'ada' })).results).toMatchObject({
      memories_checked: 2,
      duplicates_merged: 1,
    });
  });

  test('a zero vector matches nothing', async () => {
    const vector = new Array(WIDTH).fill(0);
    await world.add(COVERED[0], { vector });
    await world.add(COVERED[1], { vector });
    await world.add('Glaze orders ship.');

    expect((await world.consolidate()).exit_code).toBe(0);
    expect(world.asked()).toEqual([]);
    expect(await world.texts()).toHaveLength(3);
  });

  test('retired memories, summaries and inactive users are left out', async () => {
    const retired = await world.add(copies(1)[0], { deleted_at: new Date() });
    await world.add(copies(1)[1], { near: retired });
    const summary = await world.add(copies(2)[0], { category: 'category-summary', tags: ['category-summary'] });
    await world.add(copies(2)[1], { near: summary });
    await world.pair(...copies(3), 0.99, { user: 'bo' });
    await world.query(`update users set is_active = false where username = 'bo'`);
    const before = await world.snapshot();

    await world.consolidate();

    expect(await world.snapshot()).toEqual(before);
  });

  test('following next_offset reaches every memory, although earlier pages retire some', async () => {
    await world.pairs(7, copies, 0.99, { days: 40 });

    let offset = 0;
    for (let page = 0; page < 14 && offset != null; page++) {
      const { results } = await world.consolidate({ fullSweep: true, limit: 3, offset });
      expect(results.memories_checked).toBeLessThanOrEqual(3);
      offset = results.next_offset;
    }

    expect(offset ?? null).toBeNull();
    expect(await world.texts()).toHaveLength(7);
  });

  test('--limit 0 means the default', async () => {
    await world.pairs(3, copies, 0.99);

    expect((await world.consolidate({ limit: 0 })).results.duplicates_merged).toBe(3);
  });

  test('notes from one template cost at most five verdicts each', async () => {
    const template = { vector: randomVector('template') };
    await world.addAll(
      range(300, 0).map((n) => `Ticket ${n} was closed.`),
      { near: template, cosine: 0.95 },
    );
    world.provider.judge = () => 'distinct';

    const report = await world.consolidate();

    expect(report).toMatchObject({ exit_code: 0, results: { memories_checked: 300, duplicates_merged: 0 } });
    expect(world.judged().length).toBeLessThanOrEqual(5 * 300);
    expect(world.asked().length).toBeLessThan(world.judged().length / 3);
  });

  test.each([50, 100, 200])('%i duplicates from one template cost about a verdict and a merge each', async (count) => {
    const template = { vector: randomVector('template') };
    await world.addAll(
      range(count, 0).map((n) => `Support has closed ticket ${n}.`),
      { near: template, cosine: 0.95 },
    );
    world.provider.judge = () => 'duplicate';
    world.provider.embed = (text) => world.vectors.get(text) ?? vectorNear(template.vector, 0.96, text);

    const { results } = await world.consolidate({ env: { CEMS_LLM_CONTEXT_TOKENS: '32000' } });

    expect(results.duplicates_merged).toBeGreaterThan(count * 0.9);
    expect(world.judged().length).toBeLessThan(count * 1.2);
    expect(world.asked().length).toBeLessThan(count * 1.2);
  });
});
