import { describe, expect, test } from 'vitest';
import { CONFLICT, COPIES, COVERED } from '../support/examples.ts';
import { hold } from '../support/hold.ts';
import { connectMcp } from '../support/servers.ts';
import { describeStores } from '../support/world.ts';

describeStores(
  'MCP',
  (world) =>
    describe.each(['stdio', 'http'])('over %s', (transport) => {
      test('the official client calls every tool', async () => {
        const [, copy] = await world.pair(...COPIES, 0.99);
        await world.pair(...CONFLICT, 0.9);
        const { client, tool } = await connectMcp(world, transport);

        const { tools } = await client.listTools();
        expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint]))).toEqual({
          ...{ memory_maintenance: false, memory_status: true, memory_conflicts: true },
          ...{ memory_resolve: false, memory_restore: false, memory_undo: false },
        });
        expect((await tool('maintenance', { hard: true })).isError).toBe(true);
        const run = await tool('maintenance', { job_type: 'consolidation' });
        expect(JSON.parse(run.text)).toMatchObject({ success: true, results: { duplicates_merged: 1 } });
        expect((await tool('status')).open_conflicts).toBe(1);
        const [{ id }] = (await tool('conflicts')).conflicts;
        const { run_id } = await tool('resolve', { conflict_id: id, resolution: 'merge' });
        expect((await tool('undo', { run_id })).undone).toBe(1);
        expect((await tool('restore', { memory_id: copy.id })).success).toBe(true);
        expect(await tool('restore', { memory_id: 'ffff' })).toMatchObject({ isError: true, success: false });

        expect((await world.texts()).toSorted()).toEqual([...COPIES, ...CONFLICT].toSorted());
      });

      test('a job that outlasts the wait goes on under its run id', async () => {
        await world.pair(...COVERED, 0.9);
        const judging = hold(world.provider, 'judge_pairs');
        const { tool } = await connectMcp(world, transport);

        const { run_id, status } = await tool('maintenance', { wait_seconds: 0 });
        judging.release();

        expect(status).toBe('running');
        await expect
          .poll(() => tool('status', { run_id }), { timeout: 30_000 })
          .toMatchObject({ status: 'success', results: { duplicates_merged: 1 } });
      });
    }),
  ['own'],
);
