import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { renderChange } from '../../src/cli/render/changes.ts';
import { allFinished } from '../../src/collections.ts';
import { maintain } from '../../src/engine/maintain.ts';
import { liveState } from '../support/jobs.ts';
import { note } from '../support/notes.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';
import expire from './expire.ts';

test('docs/change-the-code.md shows the job that these tests run', () => {
  const source = readFileSync(new URL('expire.ts', import.meta.url), 'utf8').replaceAll('../../src/', '../../');

  expect(readFileSync(new URL('../../docs/change-the-code.md', import.meta.url), 'utf8')).toContain(source);
});

/** A job that edits, and retires nothing. */
const label = {
  counters: [],
  async plan(work) {
    const memories = await work.memories.read(work.page(({ tags }) => !tags.includes('seen')));
    const steps = memories.map((memory) => ({ action: 'edit', memory, edit: { addTags: ['seen'] } }));
    await allFinished(steps.map((step) => work.apply({ kind: 'label', reason: 'seen', steps: [step] })));
  },
};

describeStores(
  'what a new job gets from the engine',
  (world) => {
    const run = async (job, flags = {}) =>
      maintain(await world.context(), [{ job: 'new', load: async () => ({ default: job }) }], { job: 'new', ...flags });
    async function seed() {
      await world.add(note(1), { days: 8, tags: ['temporary'] });
      await world.add(note(2), { days: 8, tags: ['temporary', 'pinned'] });
      await world.add(note(3), { days: 6, tags: ['temporary'] });
      return liveState(world);
    }

    test('the example plans in a dry run, and then retires all that is due and not pinned', async () => {
      const before = await seed();

      expect((await run(expire, { dryRun: true })).plan).toMatchObject([
        { kind: 'expire', memories: [{ content: note(1) }] },
      ]);
      expect(await liveState(world)).toEqual(before);

      expect((await run(expire)).results).toMatchObject({ memories_expired: 1 });
      expect(await world.texts()).toEqual([note(2), note(3)]);
    });

    test('a plan shows the tags that change, and the engine spares a pinned memory that the job did not', async () => {
      await seed();

      const { plan, results } = await run(label, { dryRun: true });

      expect(plan.map(renderChange)).toEqual([1, 3].map((n) => expect.stringContaining(note(n))));
      expect(renderChange(plan[0])).toMatch(/edit .*\+#seen/s);
      expect(results).toMatchObject({ changes_forbidden: 1 });
    });

    test('pages skip nothing, although each makes its memories no longer due', async () => {
      await world.addAll([1, 2, 3, 4].map(note));

      const { results } = await run(label, { limit: 2 });
      await run(label, { limit: 2, offset: results.next_offset });

      expect((await world.live()).map(({ tags }) => tags)).toEqual(Array(4).fill(['seen']));
    });

    test.each([
      ['retires', expire],
      ['edits', label],
    ])('a job that %s does not redo what was undone', async (_, job) => {
      const before = await seed();
      const report = await run(job);
      expect(await liveState(world)).not.toEqual(before);

      await world.undo(report);
      await run(job);

      expect(await liveState(world)).toEqual(before);
    });
  },
  SERVER_SHAPES,
);
