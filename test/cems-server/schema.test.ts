import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectFailure, jsonOf, scratchFolder } from '../support/cli.ts';
import { CONFLICT, COPIES } from '../support/examples.ts';
import { runnerOf, said, summaries } from '../support/jobs.ts';
import { addNotes, addObservations } from '../support/notes.ts';
import { describeStores, LATEST_SERVER_SHAPES } from '../support/world.ts';

describeStores(
  'a server without teams',
  (world) => {
    const runJson = async (...args) => jsonOf(await world.cems([...args, '--json']));

    test('forget --matching names a memory whose tags hold the text, and exits 3', async () => {
      const { id } = await world.add('The kiln cools overnight.', { tags: ['contact:Quillon'] });

      const result = await world.cems(['forget', '--matching', 'Quillon', '--hard', '--yes']);

      expectFailure(result, 3, new RegExp(`title, tags, category or project of 1 memory: ${id.slice(0, 8)}`));
    });

    test('every command works', async () => {
      const [survivor, copy] = await world.pair(...COPIES, 0.99);
      await world.pair(...CONFLICT, 0.9);

      expect(await runJson('audit')).toMatchObject({ memories: 4, copies: 1 });
      const { run_id, results } = await runJson('maintenance', '--job', 'all');
      expect(results.consolidation).toMatchObject({ duplicates_merged: 1, conflicts_found: 1 });
      expect(await runJson('status')).toMatchObject({ memories: { live: 3, retired: 1 }, open_conflicts: 1 });
      expect(await runJson('doctor')).toMatchObject({ healthy: true });
      expect((await runJson('list')).count).toBe(3);
      expect((await runJson('export')).count).toBe(3);
      expect((await runJson('search', COPIES[0])).memories[0].id).toBe(survivor.id);
      expect((await runJson('history', copy.id)).changes).toHaveLength(1);
      const [conflict] = (await runJson('conflicts')).conflicts;
      await runJson('resolve', conflict.id, 'dismiss');
      expect((await runJson('undo', run_id)).skipped).toEqual([]);
      await runJson('pin', survivor.id);
      await runJson('forget', copy.id);
      expect((await runJson('purge', '--older-than', '0', '--yes')).destroyed).toBe(1);
    });

    test('add and import create a user, and give the scope shared for team and company', async () => {
      const path = join(scratchFolder(), 'memories.jsonl');
      const records = [
        { user: 'cy', content: 'The kiln cools overnight.', scope: 'team', team_id: crypto.randomUUID() },
        { user: 'cy', content: 'Glazes are stored upstairs.', scope: 'company' },
        { user: 'cy', content: 'Clay arrives on Mondays.' },
      ];
      writeFileSync(path, records.map((record) => JSON.stringify(record)).join('\n'));

      await runJson('add', 'Brushes soak in water.', '--user', 'dee');
      expect(await runJson('import', path)).toMatchObject({ imported: 3, made_shared: 2 });
      expect(await runJson('import', path)).toMatchObject({ imported: 0 });

      const rows = await world.query(
        'select username, scope from memory_documents join users u on u.id = user_id order by 1, 2',
      );
      expect(rows.map(Object.values)).toEqual([
        ['cy', 'personal'],
        ['cy', 'shared'],
        ['cy', 'shared'],
        ['dee', 'personal'],
      ]);
    });

    test('a survivor adds up the snippet votes, and an undo separates them', async () => {
      const survivor = await world.add(COPIES[0], { noise_snippet_count: 2 });
      await world.add(COPIES[1], { near: survivor, noise_snippet_count: 3 });

      const report = await world.consolidate();
      expect((await world.row(survivor)).noise_snippet_count).toBe(5);

      await world.undo(report);
      expect((await world.live()).map((row) => row.noise_snippet_count)).toEqual([2, 3]);
    });
  },
  LATEST_SERVER_SHAPES,
);

describeStores(
  'a column that cems does not know',
  (world) => {
    async function addColumn(definition = '"tenant id" text') {
      await world.query(`alter table memory_documents add ${definition}`);
      onTestFinished(() => world.query('alter table memory_documents drop "tenant id"'));
    }
    const setTenant = (memories, tenant) =>
      world.query(
        'update memory_documents set "tenant id" = $2 where id = any($1)',
        memories.map(({ id }) => id),
        tenant,
      );

    test('keeps apart the memories that differ in it, and is named by the run, audit and doctor', async () => {
      await addColumn();
      const [, differing] = await world.pair(...COPIES, 0.99);
      await setTenant([differing], 'north');
      await setTenant(await world.pair('The gate is red.', 'The gate is red', 0.99), 'south');

      const audit = jsonOf(await world.cems(['audit', '--json']));
      const report = await world.consolidate();
      const { findings } = jsonOf(await world.cems(['doctor', '--json']));

      expect(await world.texts()).toEqual([...COPIES, 'The gate is red.']);
      expect(said(report)).toMatch(/does not know are kept apart: tenant id/);
      expect(audit.blocked_duplicates).toEqual([{ key: 'tenant id', count: 1 }]);
      expect(findings).toContainEqual(
        expect.objectContaining({
          check: 'schema',
          status: 'warning',
          detail: expect.stringMatching(/newer.*tenant id/),
        }),
      );
    });

    test('passes to reflections and summaries', async () => {
      await addColumn(`"tenant id" text default 'none'`);
      await setTenant(await addObservations(world, 10), 'north');
      await setTenant(await addNotes(world, 3, { from: 20, days: 40 }), 'north');

      expect((await runnerOf(world, 'reflect')()).results.observations_removed).toBe(10);
      await runnerOf(world, 'summarization')();
      await runnerOf(world, 'summarization')();

      expect(await summaries(world)).toHaveLength(1);
      expect(new Set((await world.live()).map((row) => row['tenant id']))).toEqual(new Set(['north']));
    });

    test('that is required stops add with a remedy', async () => {
      await addColumn('"tenant id" text not null');

      expectFailure(await world.cems(['add', 'Brushes soak in water.']), 1, /tenant id.*Upgrade cems/s);
    });
  },
  ['latest'],
);
