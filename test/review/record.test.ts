import { expect, test } from 'vitest';
import { setPinned } from '../../src/review/pin.ts';
import { planPurge, purge } from '../../src/review/purge.ts';
import { showRun } from '../../src/review/show-run.ts';
import { COPIES, conflict, PARAPHRASES } from '../support/examples.ts';
import { addNotes } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

describeStores(
  'the record says what happened',
  (world) => {
    const recordOf = async ({ run_id }) => showRun(await world.context(), run_id, [], { limit: 50 });

    test('a purge of 27 is 27 changes', async () => {
      await addNotes(world, 27, { deleted_at: new Date(0) });

      const run = await purge(await world.context(), await planPurge(await world.context(), 0));

      expect(await recordOf(run)).toMatchObject({
        change_count: 27,
        jobs: [{ changes: 27, results: { memories_destroyed: 27 } }],
      });
    });

    test('--hard says that it destroyed', async () => {
      await world.pair(...COPIES, 0.99);

      const { stdout } = await world.cems(['maintenance', '--job', 'consolidation', '--hard', '--verbose']);

      expect(stdout).toMatch(/ destroy [\s\S]*1 memory destroyed/);
      expect(stdout).not.toContain('retire');
    });

    test('an undo that skipped a change is not a success', async () => {
      const [survivor] = await world.pair(...PARAPHRASES, 0.9);
      const merging = await world.consolidate();
      await world.edit(survivor, 'The label printer was sold.');

      expect((await recordOf(await world.undo(merging))).jobs).toMatchObject([
        { status: 'incomplete', problems: [expect.stringContaining('Skipped 1')] },
      ]);
    });

    test('conflicts counts those beyond its limit', async () => {
      await world.pairs(5, conflict, 0.9);
      await world.consolidate();

      expect((await world.cems(['conflicts', '--limit', '2'])).stdout).toContain(
        '5 open conflicts. These are the newest 2',
      );
    });

    test('unpin lifts a pin however it was typed, and keeps the rest of its tag', async () => {
      const memory = await world.add(COPIES[0], { tags: ['Pinned; important', ' pinned'] });

      await setPinned(await world.context(), [memory.id], 'unpin');

      expect((await world.row(memory)).tags).toEqual(['important']);
    });
  },
  ['own'],
);
