import { expect, test } from 'vitest';
import { expectFailure, jsonOf } from '../support/cli.ts';
import { COPIES } from '../support/examples.ts';
import { runnerOf, said } from '../support/jobs.ts';
import { addNotes, addObservations, note, range } from '../support/notes.ts';
import { describeStores, LATEST_SERVER_SHAPES } from '../support/world.ts';

const FACT = 'The canary stage runs in Frankfurt.';

describeStores(
  'entity pages and relations',
  (world) => {
    const addPage = (text, options = {}) =>
      world.add(text, { category: 'entity-page', source: 'compiler', ...options });
    const readRelations = () =>
      world.query('select * from memory_relations order by source_id, target_id, relation_type');
    const listNeighbours = async ({ id }) =>
      (await readRelations())
        .flatMap((row) => (row.source_id === id ? `${row.relation_type} ${row.target_id}` : []))
        .sort();

    async function addCompiledMemory() {
      const memory = await world.add(FACT);
      const page = await addPage(`# Deploys\n\n${FACT} Rollbacks take an hour.`);
      await world.relate(page, memory, 'compiled_from');
      return { memory, page, pageId: new RegExp(page.id.slice(0, 8)) };
    }

    test('no job changes a page or merges a memory into one, whatever the settings', async () => {
      const pages = [];
      for (const number of range(10)) pages.push(await addPage(`${note(number)} It leaks.`, { days: 200 }));
      await addPage(`${note(1)} It leaks`, { days: 200, near: pages[0] });
      await world.add(note(2), { near: pages[1] });
      const before = await world.snapshot();

      const env = { CEMS_PROTECTED_CATEGORIES: 'guidelines', CEMS_REFLECT_CATEGORIES: 'entity-page' };
      const report = await runnerOf(world, 'all')({ env, fullSweep: true, force: true });

      expect([report.exit_code, world.asked()]).toEqual([0, []]);
      expect(await world.snapshot()).toEqual(before);
      expect(jsonOf(await world.cems(['audit', '--json']))).toMatchObject({
        copies: 0,
        coverage: { compared: 1, skipped: { 'entity pages': 11 } },
      });
    });

    test.each([
      ['by id', ({ id }) => ['forget', id]],
      ['by id, for good', ({ id }) => ['forget', id, '--hard', '--yes']],
      ['by its text', () => ['forget', '--matching', 'Frankfurt', '--hard', '--yes']],
      ['by an edit', ({ id }) => ['edit', id, '--text', 'The canary stage runs in Dublin.']],
    ])('erasing a memory %s names its page and exits 3, until the page is changed', async (_, getArguments) => {
      const { memory, page, pageId } = await addCompiledMemory();

      expectFailure(await world.cems(getArguments(memory)), 3, pageId);
      expectFailure(await world.cems(['status', '--check']), 1, pageId);
      expect(await world.consolidate()).toMatchObject({ exit_code: 3, problems: [expect.stringMatching(pageId)] });
      expect((await world.row(page)).content).toContain('Rollbacks');

      jsonOf(await world.cems(['edit', page.id, '--text', '# Deploys\n\nRollbacks take an hour.', '--json']));
      expect((await world.consolidate()).exit_code).toBe(0);
    });

    test('a rerun of forget --hard names the page again', async () => {
      const { memory, pageId } = await addCompiledMemory();
      for (const _ of range(2)) expectFailure(await world.cems(['forget', memory.id, '--hard', '--yes']), 3, pageId);
    });

    test.each([
      ['the forget is undone', ({ runId }) => ['undo', runId]],
      ['the page is forgotten', ({ page }) => ['forget', page.id]],
      ['its text is confirmed', ({ page }) => ['edit', page.id, '--text', page.text]],
    ])('a page is no longer named once %s', async (_, getArguments) => {
      const { memory, page } = await addCompiledMemory();
      const runId = JSON.parse((await world.cems(['forget', memory.id, '--json'])).stdout).run_id;

      jsonOf(await world.cems([...getArguments({ runId, page }), '--json']));

      expect((await world.consolidate()).problems).toEqual([]);
    });

    test('an edit that removes no word of the page names none', async () => {
      const { memory } = await addCompiledMemory();
      expect((await world.cems(['edit', memory.id, '--text', `${FACT} It is slow.`])).code).toBe(0);
    });

    test('survivors take over the relations of their duplicates; an undo and its undo reverse that exactly', async () => {
      const [survivor, copy] = await world.pair(...COPIES, 0.99);
      const [otherSurvivor, otherCopy] = await world.pair('The gate is red.', 'The gate is red', 0.99);
      const [[neighbour], page] = [await addNotes(world, 1), await addPage('# Notes')];
      await world.relate(survivor, copy);
      await world.relate(copy, otherCopy);
      await world.relate(copy, neighbour);
      await world.relate(survivor, neighbour);
      await world.relate(page, copy, 'compiled_from');
      const before = await readRelations();

      const report = await world.consolidate();
      const merged = await readRelations();

      expect(await listNeighbours(survivor)).toEqual(
        [`compiled_from ${page.id}`, ...[copy, neighbour, otherSurvivor].map(({ id }) => `similar ${id}`)].sort(),
      );
      expect(await listNeighbours(page)).toContain(`compiled_from ${survivor.id}`);
      const undo = await world.undo(report);
      expect(await readRelations()).toEqual(before);
      await world.undo(undo);
      expect(await readRelations()).toEqual(merged);
    });

    test('a newer fact and a reflection inherit no compiled_from, by which the server would retire them', async () => {
      const older = await world.add('The broker listens on port 5672.', { days: 40 });
      const newer = await world.add('The broker listens on port 5673.', { days: 10, near: older, cosine: 0.9 });
      const [observation] = await addObservations(world, 10);
      const [page, neighbour] = [await addPage('# Broker'), await world.add('Queues are durable.')];
      for (const memory of [older, observation]) {
        await world.relate(page, memory, 'compiled_from');
        await world.relate(neighbour, memory);
      }

      const report = await runnerOf(world, 'all')({ fullSweep: true });

      expect(report.results.reconcile.facts_superseded, said(report)).toBe(1);
      const reflection = (await world.live()).find(({ content }) => content.includes('V1 '));
      for (const memory of [newer, reflection])
        expect(await listNeighbours(memory)).toEqual([`similar ${neighbour.id}`]);
    });
  },
  LATEST_SERVER_SHAPES,
);

describeStores(
  "the server's scheduler",
  (world) => {
    const retireByAge = () => world.query('update memory_documents set deleted_at = now() where deleted_at is null');
    async function runJobsAndUnrelatedErasures() {
      await world.add('Zeppelin.');
      expect((await runnerOf(world, 'all')()).exit_code).toBe(0);
      jsonOf(await world.cems(['forget', '--matching', 'Zeppelin', '--hard', '--yes', '--json']));
      jsonOf(await world.cems(['purge', '--older-than', '90', '--yes', '--json']));
    }
    const HALVES = ['The north gate opens on weekdays for vans.', 'The north gate opens on weekdays after dawn.'];

    test('a survivor that it retires stays restorable, and its merge can still be undone', async () => {
      const [survivor] = await world.pair(...HALVES, 0.9);
      world.provider.judge = () => 'duplicate';
      const report = await world.consolidate();
      await retireByAge();

      await runJobsAndUnrelatedErasures();

      jsonOf(await world.cems(['restore', survivor.id, '--json']));
      expect((await world.undo(report)).skipped).toEqual([]);
      expect(await world.texts()).toEqual(HALVES);
    });

    test('a reflection that it retires together with a cited memory keeps its text', async () => {
      await addObservations(world, 1, { text: () => 'The gate opens to vans on Mondays at 9.' });
      await addObservations(world, 9);
      const text = `${range(9).map(note).join(' ')} The gate opens to vans.`;
      world.provider.condense = ({ memories }) => [{ text, sources: memories.map(({ id }) => id) }];
      await runnerOf(world, 'reflect')();
      const reflection = (await world.live()).find(({ source }) => source === 'reflection');
      await retireByAge();

      await runJobsAndUnrelatedErasures();

      jsonOf(await world.cems(['restore', reflection.id, '--json']));
      expect(await world.texts()).toEqual([text]);
    });

    test('what was merged into a survivor that it rewords outlasts an unrelated forget --hard', async () => {
      const [survivor, source] = await world.pair(...HALVES, 0.9);
      world.provider.judge = () => 'duplicate';
      await world.consolidate();
      await world.edit(survivor, 'Vans use the north gate from sunrise, Monday to Friday.');
      await world.add('Zeppelin.');

      jsonOf(await world.cems(['forget', '--matching', 'Zeppelin', '--hard', '--yes', '--json']));

      expect((await world.row(source)).content).toBe(HALVES[1]);
    });
  },
  LATEST_SERVER_SHAPES,
);
