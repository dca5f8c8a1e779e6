import { expect, test } from 'vitest';
import { CONFLICT, COVERED, MERGED, PARAPHRASES } from '../support/examples.ts';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { dot, vectorNear, WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

describeStores("acting on the model's verdicts", (world) => {
  test('only pairs at 0.80 and above are judged', async () => {
    await world.pair(...CONFLICT, 0.805);
    await world.pair(...COVERED, 0.795);

    await world.consolidate();

    expect(world.judged().flat().toSorted()).toEqual(CONFLICT);
  });

  test('CEMS_DEDUP_LLM_THRESHOLD moves that line', async () => {
    await world.pair(...COVERED, 0.7);

    await world.consolidate({ env: { CEMS_DEDUP_LLM_THRESHOLD: '0.65' } });

    expect(await world.texts()).toEqual([COVERED[1]]);
  });

  test('the text that covers the other is kept, with nothing written', async () => {
    await world.pair(...COVERED, 0.9);

    const { results } = await world.consolidate();

    expect(results).toMatchObject({ duplicates_merged: 1, llm_classifications: 1 });
    expect(await world.texts()).toEqual([COVERED[1]]);
    expect(world.asked('merge_memories')).toEqual([]);
  });

  test('otherwise one of the two gets a written merge, and its vector', async () => {
    const pair = await world.pair(...PARAPHRASES, 0.9);

    await world.consolidate();

    const live = await world.live();
    expect(live).toMatchObject([{ content: MERGED }]);
    expect(pair.map(({ id }) => id)).toContain(live[0].id);
    const [{ vector }] = await world.query(
      'select embedding::text as vector from memory_chunks where document_id = $1',
      live[0].id,
    );
    expect(dot(JSON.parse(vector), bagOfWords(MERGED, EMBEDDING_MODEL, WIDTH))).toBeCloseTo(1, 4);
  });

  test.each([
    ['related', { relation: 'related' }],
    ['distinct', { relation: 'distinct' }],
    ['an unsure duplicate', { relation: 'duplicate', covered_by: 'b', confidence: 0.69 }],
    ['an unsure conflict', { relation: 'conflicting', confidence: 0.69 }],
  ])('%s changes nothing', async (_, verdict) => {
    await world.pair(...COVERED, 0.9);
    world.provider.judge = () => verdict;
    const before = await world.snapshot();

    expect(await world.consolidate()).toMatchObject({ exit_code: 0, results: { llm_classifications: 1 } });
    expect(await world.snapshot()).toEqual(before);
  });

  test('a wrong claim that one dated reading covers another leaves both', async () => {
    const readings = ['11 June: tank level 730', '12 June: tank level 655'];
    await world.pair(...readings, 0.95);
    world.provider.judge = () => ({ relation: 'duplicate', covered_by: 'b' });

    await world.consolidate();

    expect(await world.texts()).toEqual(readings);
  });

  test('a memory that says two things does not make them duplicates of each other', async () => {
    const [left, right] = ['Ovens are cleaned daily.', 'Rent is paid quarterly.'];
    const bridge = await world.add(`${left} ${right}`);
    const a = await world.add(left, { near: bridge, cosine: 0.85 });
    await world.add(right, { vector: bridge.vector.map((value, i) => 2 * 0.85 * value - a.vector[i]) });
    // The worst case: the model names the short memory as the one to keep.
    world.provider.judge = (first) => ({ relation: 'duplicate', covered_by: first === bridge.text ? 'b' : 'a' });

    await world.consolidate();
    await world.consolidate();

    const remaining = (await world.texts()).join(' ');
    expect(remaining).toContain(left);
    expect(remaining).toContain(right);
    const sentTogether = [
      ...world.judged(),
      ...world
        .asked('merge_memories')
        .flatMap(({ input }) => input.groups.map(({ memories }) => memories.map(({ text }) => text))),
    ];
    expect(sentTogether.filter((texts) => texts.includes(left) && texts.includes(right))).toEqual([]);
  });

  test('a merged text that equals one of its sources is no collision', async () => {
    await world.pair(...COVERED, 0.9);
    world.provider.judge = () => 'duplicate';
    world.provider.merge = () => COVERED[1];

    expect((await world.consolidate()).exit_code).toBe(0);
    expect(await world.texts()).toEqual([COVERED[1]]);
  });

  test('a merged text that is live in another project loses nothing and stops nothing', async () => {
    await world.pair(...PARAPHRASES, 0.9, { project: 'project:north' });
    const elsewhere = await world.add(MERGED, { project: 'project:south' });
    await world.pair(...COVERED, 0.9, { project: 'project:north' });

    expect((await world.consolidate()).exit_code).toBe(0);

    expect(await world.row(elsewhere)).toMatchObject({ content: MERGED, deleted_at: null });
    const north = (await world.live()).filter((row) => row.source_ref === 'project:north').map((row) => row.content);
    expect(north.join(' ')).toMatch(/barcodes.*resets/);
    expect(north).not.toContain(COVERED[0]);
  });

  test('a paraphrase added on five nights leaves one memory, whose wording settles', async () => {
    const first = await world.add(PARAPHRASES[0]);
    world.vectors.set(MERGED, vectorNear(first.vector, 0.97, MERGED));

    for (let night = 1; night <= 5; night++) {
      await world.add(PARAPHRASES[1], { near: first, cosine: 0.92, days: 0 });
      await world.consolidate();
      expect(await world.texts(), `night ${night}`).toEqual([MERGED]);
      await world.passDays(1);
    }
  });
});
