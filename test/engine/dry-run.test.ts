import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { maintain } from '../../src/engine/maintain.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { EFFORT } from '../support/arbitraries.ts';
import { CONFLICT, COPIES, MERGED, PARAPHRASES } from '../support/examples.ts';
import { embedded, runnerOf } from '../support/jobs.ts';
import { addNotes, addObservations } from '../support/notes.ts';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

const WORDINGS = [
  (pump) => `Pump P${pump} needs fresh grease weekly.`,
  (pump) => `Pump P${pump} needs  fresh grease weekly`,
  (pump) => `Pump P${pump} needs fresh grease weekly, indoors.`,
  (pump) => `Pump P${pump} needs fresh grease weekly from Oskar.`,
  (pump) => `Pump P${pump} never needs fresh grease weekly.`,
];

describeStores('a dry run of all jobs', (world) => {
  /** New memories have other ids in each run, so changes are compared by their texts. */
  async function runAll(flags) {
    const changes = [];
    const onJobEnd = (job) => changes.push(...job.changes);
    const report = await maintain(await world.context(), JOBS, { job: 'all', fullSweep: true, ...flags }, { onJobEnd });
    const plan = changes.map(({ kind, reason, memories }) =>
      JSON.stringify([
        kind,
        reason,
        memories.map(({ action, content, new_content }) => [action, content, new_content]),
      ]),
    );
    return { ...report, plan: plan.sort() };
  }

  async function expectSamePlan(flags = {}) {
    const before = await world.snapshot();
    const dry = await runAll({ dryRun: true, ...flags });
    expect(await world.snapshot()).toEqual(before);
    world.heal();

    const real = await runAll(flags);

    expect(real.plan).toEqual(dry.plan);
    dry.results.consolidation.llm_classifications = 0;
    expect(real.results).toEqual(dry.results);
    expect(world.asked()).toEqual([]);
    return real;
  }

  test('is the plan of the real run, in which each job works on what those before it wrote', async () => {
    await world.pair(...COPIES, 0.99, { days: 200 });
    await world.pair(...PARAPHRASES, 0.9, { days: 200 });
    await world.pair(...CONFLICT, 0.9, { days: 200 });
    await addObservations(world, 20, { days: 200 });
    for (const n of [101, 102]) await addNotes(world, 1, { from: n, days: 200, category: `topic-${n}` });

    const { results } = await expectSamePlan();

    expect(results).toMatchObject({
      consolidation: { duplicates_merged: 2, conflicts_found: 1 },
      reflect: { observations_after: 10 },
      summarization: { categories_updated: 2, memories_pruned: 14, spared_in_conflict: 2 },
      reindex: { total_memories: 4, memories_archived: 0 },
    });
  });

  test.each(['consolidation', 'reflect', 'summarization'])('leaves the real %s no new text to embed', async (job) => {
    await world.pair(...PARAPHRASES, 0.9);
    await addObservations(world, 10, { days: 100 });
    const newTexts = () => embedded(world).filter((text) => !world.vectors.has(text));
    await runnerOf(world, job)({ dryRun: true });
    expect(newTexts()).not.toEqual([]);
    world.heal();

    expect((await runnerOf(world, job)()).exit_code).toBe(0);

    expect(newTexts()).toEqual([]);
  });

  test('keeps no word of a memory that is then destroyed, although it asked about texts that were never stored', async () => {
    await addObservations(world, 10, { days: 100 });
    await runAll({ dryRun: true });
    expect(world.asked('condense_memories').map(({ input }) => input.purpose)).toEqual(['reflection', 'summary']);

    await world.query(`delete from memory_documents where content like '%V7 %'`);

    expect(await world.tablesHolding('V7 ')).toEqual([]);
  });

  test('foresees a merged text that the store would refuse', async () => {
    await world.pair(...PARAPHRASES, 0.9, { project: 'project:north' });
    await world.add(MERGED, { project: 'project:south' });

    const { results } = await expectSamePlan();

    expect(results.consolidation.duplicates_merged).toBe(world.shape === 'own' ? 1 : 0);
  });

  test('matches on random stores, in whatever order the answers arrive', { timeout: 120_000 * EFFORT }, () => {
    const memory = fc.record({
      text: fc.tuple(fc.nat(7), fc.constantFrom(...WORDINGS)).map(([pump, wording]) => wording(pump)),
      days: fc.constantFrom(1, 40, 200),
      category: fc.constantFrom('general', 'observation', 'observation'),
    });
    const memories = fc.uniqueArray(memory, { selector: ({ text }) => text, minLength: 24, maxLength: 24 });
    return fc.assert(
      fc.asyncProperty(memories, async (given) => {
        await world.reset();
        world.provider.embed = undefined;
        // The later a request is sent, the sooner it is answered.
        world.provider.intercept = () =>
          new Promise((resolve) => setTimeout(resolve, 20 - (world.asked().length % 5) * 5));
        for (const { text, ...options } of given)
          await world.add(text, { ...options, vector: bagOfWords(text, EMBEDDING_MODEL, WIDTH) });

        expect((await expectSamePlan()).plan).not.toEqual([]);
      }),
      { numRuns: 2 * EFFORT, endOnFailure: true },
    );
  });
});
