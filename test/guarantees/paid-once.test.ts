import { expect, test } from 'vitest';
import { CONFLICT, COPIES, COVERED, covered, MERGED, PARAPHRASES } from '../support/examples.ts';
import { describeStores } from '../support/world.ts';

describeStores('nothing is paid for twice', (world) => {
  async function addEveryKindOfPair() {
    for (const texts of [COPIES, COVERED, PARAPHRASES, CONFLICT]) await world.pair(...texts, 0.99);
    await world.pair('Clay is stored in the cellar.', 'Clay is bought by the tonne.', 0.85);
  }

  test('a second run, even a full sweep, asks nothing and changes nothing', async () => {
    await addEveryKindOfPair();
    await world.consolidate();
    const settled = await world.snapshot();
    world.heal();

    await world.consolidate();
    await world.consolidate({ fullSweep: true });

    expect(world.asked()).toEqual([]);
    expect(await world.snapshot()).toEqual(settled);
  });

  test('a dry run changes nothing, and the real run applies its plan without asking again', async () => {
    await addEveryKindOfPair();
    const before = await world.snapshot();

    const dry = await world.consolidate({ dryRun: true, hard: true });

    expect(dry.results).toMatchObject({ duplicates_merged: 3, conflicts_found: 1 });
    expect(JSON.stringify(dry.plan)).toContain(MERGED);
    expect(await world.snapshot()).toEqual(before);
    world.heal();
    expect((await world.consolidate()).results).toMatchObject({ duplicates_merged: 3, conflicts_found: 1 });
    expect(world.asked()).toEqual([]);
  });

  test('a verdict is remembered by model', async () => {
    await world.pair(...COVERED, 0.9);
    world.provider.judge = () => 'related';
    await world.consolidate();
    world.provider.judge = undefined;

    await world.consolidate({ fullSweep: true, env: { CEMS_LLM_MODEL: 'another-model' } });

    expect(world.asked('judge_pairs').map(({ body }) => body.model)).toEqual(['gpt-6-luna', 'another-model']);
    expect(await world.texts()).toEqual([COVERED[1]]);
  });

  test('stored vectors are reused, pairs go in batches, and each is judged once', async () => {
    await world.pairs(100, covered, 0.9);

    const { results } = await world.consolidate();

    expect(results.llm_classifications).toBe(100);
    expect(world.judged()).toHaveLength(100);
    expect(world.claims()).toHaveLength(100);
    expect(world.asked('judge_pairs').length).toBeLessThanOrEqual(25);
    expect(world.asked('check_claims').length).toBeLessThanOrEqual(40);
    expect(world.provider.usage.embeddedInputs).toBeLessThanOrEqual(10);
  });

  test('runs converge on a cluster of paraphrases, and lose none of them', async () => {
    const endings = ['weekly', 'indoors', 'sparingly', 'warm', 'twice', 'slowly', 'early', 'evenly'];
    const centre = await world.add('The main coolant pump needs fresh grease.');
    for (const ending of endings)
      await world.add(`The main coolant pump needs fresh grease ${ending}.`, { near: centre, cosine: 0.96 });
    world.provider.judge = () => 'duplicate';
    world.provider.embed = (text) => world.vectors.get(text) ?? centre.vector;

    let runs = 0;
    while ((await world.consolidate()).results.duplicates_merged > 0) expect(++runs).toBeLessThan(endings.length + 1);
    world.heal();
    await world.consolidate();

    expect(world.asked()).toEqual([]);
    const texts = await world.texts();
    expect(texts).toHaveLength(1);
    for (const ending of endings) expect(texts[0]).toContain(ending);
  });
});
