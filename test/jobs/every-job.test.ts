import { describe, expect, test } from 'vitest';
import { COPIES } from '../support/examples.ts';
import { liveState, runnerOf } from '../support/jobs.ts';
import { addNotes, addObservations } from '../support/notes.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

/** Something for each job to do. Gives a memory that each would retire. */
async function seed(world, options = {}) {
  const [archived] = await addNotes(world, 2, { from: 101, days: 200, category: 'ancient', ...options });
  const [pruned] = await addNotes(world, 4, { from: 201, days: 100, tags: ['yard'], ...options });
  const [observed] = await addObservations(world, 24, { tags: ['ops'], shown_count: 2, ...options });
  await world.pair(...COPIES, 0.99, options);
  return { reflect: observed, summarization: pruned, reindex: archived, all: observed };
}

describeStores(
  'what every job promises',
  (world) => {
    describe.each(['reflect', 'summarization', 'reindex', 'all'])('%s', (job) => {
      const run = runnerOf(world, job);

      test('undo gives back the same live memories, and the next run does not redo it', async () => {
        await seed(world);
        const before = await liveState(world);
        const report = await run();
        expect(await liveState(world)).not.toEqual(before);

        expect((await world.undo(report)).skipped).toEqual([]);
        expect(await liveState(world)).toEqual(before);

        expect((await run()).exit_code).toBe(0);
        expect(await liveState(world)).toEqual(before);
      });

      test('repeated runs settle to no change and no chat call', async () => {
        await seed(world);
        await run();
        await run();
        const settled = await world.snapshot();
        world.heal();

        expect((await run()).exit_code).toBe(0);

        expect(await world.snapshot()).toEqual(settled);
        expect(world.asked()).toEqual([]);
      });

      if (job === 'all') return;

      test('a dry run changes nothing and plans what the real run then does without asking again', async () => {
        await seed(world);
        const before = await world.snapshot();

        const dry = await run({ dryRun: true, hard: true });
        expect(await world.snapshot()).toEqual(before);
        const real = await run();

        const planned = dry.plan.flatMap(({ memories }) => memories).filter(({ action }) => action === 'destroy');
        const retired = await world.query('select id from memory_documents where deleted_at is not null order by id');
        expect(retired.length).toBeGreaterThan(0);
        expect(planned.map(({ id }) => id).toSorted()).toEqual(retired.map(({ id }) => id));
        expect({ ...real.results, memories_destroyed: retired.length }).toEqual(dry.results);
        expect(real.usage.chat_calls).toBe(0);
      });

      test('--hard destroys what this run retires, and nothing that was retired before', async () => {
        const earlier = await world.add('The old hoist was sold.', { days: 400, deleted_at: new Date() });
        const target = (await seed(world))[job];

        await run({ hard: true });

        expect(await world.row(target)).toBeUndefined();
        expect(await world.query('select id from memory_documents where deleted_at is not null')).toEqual([
          { id: earlier.id },
        ]);
        // A summary goes on saying what it said of a pruned memory.
        expect(await world.tablesHolding(target.text)).toEqual(job === 'summarization' ? ['cems_summaries'] : []);
      });

      test('--user leaves other users alone', async () => {
        const [ada, ben] = [(await seed(world))[job], (await seed(world, { user: 'ben' }))[job]];

        await run({ user: 'ben' });

        expect((await world.row(ada)).deleted_at).toBeNull();
        expect((await world.row(ben)).deleted_at).not.toBeNull();
      });
    });
  },
  ['own', ...SERVER_SHAPES, 'older'],
);
