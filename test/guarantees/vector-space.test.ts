import { expect, test } from 'vitest';
import { COPIES, MERGED, PARAPHRASES } from '../support/examples.ts';
import { randomVector } from '../support/vectors.ts';
import { describeBothShapes } from '../support/world.ts';

describeBothShapes('one vector space', (world) => {
  const mismatches = {
    'another model of the same width': () => ({ CEMS_EMBEDDING_MODEL: 'another-embedder' }),
    'another width': () => ({ CEMS_EMBEDDING_DIMENSION: '128' }),
    'another model behind the same name': () => {
      world.vectors.clear();
    },
  };

  test.each(Object.keys(mismatches))('with %s, work that needs new vectors waits', async (mismatch) => {
    await world.pair(...PARAPHRASES, 0.9);
    await world.pair(...COPIES, 0.99);

    const report = await world.consolidate({ env: mismatches[mismatch]() });

    expect(report.results.duplicates_merged).toBe(1);
    expect([...report.problems, ...report.notes].join('\n')).toMatch(/reindex/);
    expect((await world.texts()).slice(0, 2)).toEqual(PARAPHRASES);
  });

  test('the work is done once the right model is back', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    await world.consolidate({ env: { CEMS_EMBEDDING_MODEL: 'another-embedder' } });
    await world.passDays(10);

    await world.consolidate();

    expect(await world.texts()).toEqual([MERGED]);
  });

  test('a server that moved to another model is noticed, although earlier runs agreed with it', async () => {
    await world.pair('Fans need dusting every spring indoors.', 'Fans need dusting every spring outdoors.', 0.9, {
      days: 3,
    });
    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
    await world.passDays(1);
    await world.pair(...PARAPHRASES, 0.9, { days: 0 });
    for (const text of PARAPHRASES) world.vectors.set(text, randomVector(`elsewhere ${text}`));

    expect((await world.consolidate()).results.duplicates_merged).toBe(0);
  });
});
