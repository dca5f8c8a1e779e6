import { expect, test } from 'vitest';
import { COPIES } from '../support/examples.ts';
import { describeStores } from '../support/world.ts';

describeStores('merging without a model', (world) => {
  test('one copy survives with its id, and the other is retired', async () => {
    const pair = await world.pair(...COPIES, 0.99);

    const report = await world.consolidate();

    expect(report).toMatchObject({
      success: true,
      exit_code: 0,
      job_type: 'consolidation',
      results: { memories_checked: 2, duplicates_merged: 1, conflicts_found: 0, llm_classifications: 0 },
    });
    const rows = await Promise.all(pair.map((memory) => world.row(memory)));
    expect(rows.map((row) => row.content)).toEqual(COPIES);
    expect(rows.filter((row) => row.deleted_at)).toHaveLength(1);
    expect(world.asked()).toEqual([]);
  });

  test('fifteen copies become one in a single run', async () => {
    const first = await world.add('Stack trays face down.');
    for (let gap = 2; gap <= 15; gap++)
      await world.add(`Stack${' '.repeat(gap)}trays face down.`, { near: first, cosine: 0.995 });

    const { results } = await world.consolidate();

    expect(results.duplicates_merged).toBe(14);
    expect(await world.texts()).toHaveLength(1);
    expect(world.asked()).toEqual([]);
  });

  test.each([
    ['a number', 'The export cap is 40 GB', 'The export cap is 41 GB'],
    ['a negation', 'Interns may approve refunds', 'Interns may not approve refunds'],
    ['a negation without spaces', '周末可以重启服务器', '周末不可以重启服务器'],
    ['word order', 'Prefer yarn, not bun', 'Prefer bun, not yarn'],
    ['a symbol', 'The solver is written in F#', 'The solver is written in F*'],
    ['a comma', 'No, restart the broker', 'No restart the broker'],
    ['a question mark', 'The replica is writable?', 'The replica is writable.'],
    ['indentation', 'cache:\n  redis:\n    ttl: 5', 'cache:\n  redis:\n  ttl: 5'],
    ['the case of an identifier', 'Set the flag useCache', 'Set the flag usecache'],
  ])('a difference in %s goes to the model, even at cosine 0.999', async (_, a, b) => {
    await world.pair(a, b, 0.999);
    world.provider.judge = () => 'conflicting';

    const { results } = await world.consolidate();

    expect(results).toMatchObject({ duplicates_merged: 0, conflicts_found: 1, llm_classifications: 1 });
    expect(await world.texts()).toEqual([a, b]);
  });

  test('the survivor takes both sets of tags, the summed counters and the latest showing', async () => {
    const lastShown = new Date(Date.now() - 3_600_000);
    const a = await world.add(COPIES[0], {
      tags: ['kiln', 'safety'],
      shown_count: 7,
      relevant_count: 3,
      noise_count: 1,
      last_shown_at: new Date(0),
    });
    await world.add(COPIES[1], {
      near: a,
      tags: ['safety', 'night'],
      shown_count: 5,
      relevant_count: 1,
      noise_count: 2,
      last_shown_at: lastShown,
    });

    await world.consolidate();

    const [survivor] = await world.live();
    expect(survivor).toMatchObject({ shown_count: 12, relevant_count: 4, noise_count: 3, last_shown_at: lastShown });
    expect(survivor.tags.toSorted()).toEqual(['kiln', 'night', 'safety']);
  });

  test('null tags count as none', async () => {
    const a = await world.add(COPIES[0], { tags: null });
    await world.add(COPIES[1], { near: a, tags: ['kiln'] });

    await world.consolidate();

    expect(await world.live()).toMatchObject([{ tags: ['kiln'] }]);
  });

  test('with no provider, copies are merged and the rest waits for a model', async () => {
    await world.pair(...COPIES, 0.99);
    const disputed = await world.pair('Visitors need a badge.', 'Visitors need no badge.', 1);

    const report = await world.consolidate({ env: { OPENAI_BASE_URL: undefined } });

    expect(report).toMatchObject({ exit_code: 0, results: { duplicates_merged: 1 } });
    expect(report.notes.join('\n')).toMatch(/model/);
    expect((await world.texts()).slice(1)).toEqual(disputed.map(({ text }) => text));
    expect((await world.consolidate()).results.conflicts_found).toBe(1);
  });

  test('CEMS_DEDUP_AUTOMERGE=cosine drops the wording test, but not the faithfulness check', async () => {
    await world.pair('Every night the kiln cools.', 'The kiln cools every night.', 0.99);
    const numbers = await world.pair('The export cap is 40 GB', 'The export cap is 41 GB', 0.99);

    const { results } = await world.consolidate({ env: { CEMS_DEDUP_AUTOMERGE: 'cosine' } });

    expect(results.duplicates_merged).toBe(1);
    expect(world.judged().flat().join()).not.toContain('kiln');
    expect((await world.texts()).slice(1)).toEqual(numbers.map(({ text }) => text));
  });
});
