import { expect, test } from 'vitest';
import { jsonOf } from '../support/cli.ts';
import { COPIES, covered } from '../support/examples.ts';
import { onTask, runnerOf, summaries } from '../support/jobs.ts';
import { addNotes, addObservations } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

const ORDER = ['consolidation', 'reconcile', 'reflect', 'summarization', 'reindex'];

describeStores('--job all', (world) => {
  const runAll = runnerOf(world, 'all');

  async function seed() {
    await world.pair(...COPIES, 0.99);
    await world.pair(...covered(1), 0.9);
    await addObservations(world, 10);
    await addNotes(world, 3, { from: 101, days: 200 });
  }

  test('runs the five in order as one run, and status shows each', async () => {
    await seed();

    const report = jsonOf(await world.cems(['maintenance', '--job', 'all', '--json']));

    expect(Object.keys(report.results)).toEqual(ORDER);
    expect(world.asked().map(({ task, input }) => input.purpose ?? task)).toEqual([
      ...['judge_pairs', 'check_claims'],
      ...['reflection', 'check_claims'],
      ...['summary', 'check_claims'],
    ]);
    expect(report.results).toMatchObject({
      consolidation: { duplicates_merged: 2 },
      reflect: { observations_after: 5 },
      summarization: { memories_pruned: 3 },
      reindex: { total_memories: 8, memories_archived: 0 },
    });
    const { jobs } = jsonOf(await world.cems(['status', '--json']));
    expect(jobs.map(({ last_run }) => last_run.status)).toEqual(Array(5).fill('success'));
  });

  test('one job failing does not stop the others', async () => {
    await seed();
    onTask(world, 'condense_memories', ({ input }) => (input.purpose === 'reflection' ? { status: 404 } : undefined));

    const report = await runAll();

    expect(report).toMatchObject({ success: false, exit_code: 1, results: { reindex: { memories_reindexed: 12 } } });
    expect(Object.keys(report.errors)).toEqual(['reflect']);
    expect(await summaries(world)).toHaveLength(1);
  });

  test('the jobs share one budget', async () => {
    await seed();

    const report = await runAll({ maxCalls: 4 });

    expect(world.asked()).toHaveLength(4);
    expect(report.exit_code).toBe(3);
    expect(Object.keys(report.errors)).toEqual(['summarization']);
  });

  test('with no provider it does what needs none, and succeeds', async () => {
    await seed();

    expect(await runAll({ env: { OPENAI_BASE_URL: undefined } })).toMatchObject({
      exit_code: 0,
      results: {
        consolidation: { duplicates_merged: 1 },
        reflect: { waiting_for_model: 10 },
        summarization: { waiting_for_model: 3, memories_pruned: 0 },
        reindex: { memories_reindexed: 0, memories_archived: 3 },
      },
    });
  });
});
