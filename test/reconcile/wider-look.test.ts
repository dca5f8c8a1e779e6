import { expect, test } from 'vitest';
import { COVERED, covered, MERGED, PARAPHRASES } from '../support/examples.ts';
import { runnerOf, said } from '../support/jobs.ts';
import { addNotes, addObservations, note, numbersIn, range } from '../support/notes.ts';
import { randomVector, vectorNear } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

describeStores('reconcile: the wider look', (world) => {
  const [reconcile, runAll] = ['reconcile', 'all'].map((job) => runnerOf(world, job));
  const json = async (...args) => JSON.parse((await world.cems([...args, '--json'])).stdout);

  test('merges duplicates of any age between the two thresholds, and no others', async () => {
    await world.pair(...PARAPHRASES, 0.79, { days: 400 });
    await world.pair(...COVERED, 0.6);
    await world.pair(...covered(1), 0.59);
    await world.pair(...covered(2), 0.8);

    expect((await reconcile()).results.duplicates_merged).toBe(2);
    expect(await world.texts()).toEqual([MERGED, COVERED[1], ...covered(1), ...covered(2)]);
    expect((await reconcile({ env: { CEMS_RECONCILE_THRESHOLD: '0.5' } })).results.duplicates_merged).toBe(1);
  });

  test("a new memory meets its five nearest in that range, however many are consolidation's", async () => {
    const vector = randomVector('new');
    await addNotes(world, 40, { from: 100 });
    for (const n of range(8, 20)) await world.add(note(n), { vector: vectorNear(vector, 0.9, note(n)) });
    for (const n of range(7)) await world.add(note(n), { vector: vectorNear(vector, 0.79 - n * 0.02, note(n)) });
    world.provider.judge = () => 'related';
    await reconcile();
    world.heal();
    await world.add(note(0), { vector });

    expect((await reconcile()).results.memories_checked).toBe(1);
    expect(
      numbersIn(
        world
          .judged()
          .map(([older]) => older)
          .join(),
      ),
    ).toEqual(range(5));
  });

  test('a night costs at most three verdicts for each new memory, and the report counts the rest', async () => {
    const near = { vector: randomVector('template') };
    await addNotes(world, 120, { near, cosine: 0.84 });
    world.provider.judge = () => 'related';

    const { results } = await reconcile();

    expect(world.judged()).toHaveLength(360);
    expect(new Set(world.judged().flat()).size).toBe(120);
    expect(results.pairs_too_far).toBeGreaterThan(0);
    expect((await reconcile({ env: { CEMS_LLM_MODEL: 'another' } })).usage).toMatchObject({
      chat_calls: 0,
      embedding_calls: 0,
    });
  });

  test('among all jobs it takes half of the budget, and its backlog is a note', async () => {
    await world.pairs(60, (n) => [note(n), `Gauge G${n} was read.`], 0.7);
    await addObservations(world, 10, { from: 500 });

    const report = await runAll({ maxCalls: 8 });

    expect(world.asked('judge_pairs')).toHaveLength(4);
    expect(report).toMatchObject({ exit_code: 0, results: { reflect: { projects_processed: 1 } } });
    expect(said(report)).toMatch(/reconcile: \d+ left undone/);
    expect((await json('review')).questions).toEqual([]);
    expect((await reconcile({ maxCalls: 1 })).exit_code).toBe(3);
    expect((await reconcile()).exit_code).toBe(0);
    expect(world.judged().filter(([, b]) => b.startsWith('Gauge'))).toHaveLength(60);
  });

  test('only a duplicate that a gate refused is offered for review', async () => {
    await world.pair(...PARAPHRASES, 0.7);
    await world.pair('The password is example-not-real-0000.', 'The user forgot a password.', 0.7);
    world.provider.merge = () => 'The label printer needs firmware 4.2.';

    expect((await reconcile()).results.parked).toBe(2);
    expect((await json('review')).questions).toMatchObject([{ explanation: expect.stringMatching(/second question/) }]);
  });

  test('status lists it last, and expects it only once it has run', async () => {
    const others = async () => {
      for (const job of ['consolidation', 'reflect', 'summarization', 'reindex']) await runnerOf(world, job)();
    };
    await world.passDays(3);
    await others();
    const before = await json('status');
    await reconcile();
    await world.passDays(3);
    await others();

    expect(before.alarms).toEqual([]);
    expect(before.jobs.at(-1)).toMatchObject({ id: 'nightly_reconciliation', last_run: null });
    expect((await json('status')).alarms).toEqual([expect.stringMatching(/^reconcile is overdue/)]);
  });
});
