import { expect, test } from 'vitest';
import { Keys } from '../../src/server/keys.ts';
import { expectFailure, runCems } from '../support/cli.ts';
import { CONFLICT, COPIES, copies } from '../support/examples.ts';
import { connectMcp, issueKey, serve } from '../support/servers.ts';
import { describeStores, SERVER_SHAPES } from '../support/world.ts';

const PATHS = { resolve: 'conflict/resolve' };

describeStores(
  "a user's key",
  (world) => {
    /** Each transport as one function from an operation to its reply. Ada's key is also the value of CEMS_API_KEY. */
    const transports = {
      async http(key) {
        const { call } = await serve(world, { CEMS_API_KEY: key });
        return async (name, input) => {
          const reads = { status: input ? `runs/${input.run_id}` : 'status', conflicts: 'conflicts' }[name];
          return (await call(reads ?? PATHS[name] ?? name, { key, body: reads ? undefined : (input ?? {}) })).body;
        };
      },
      'MCP over stdio': async (key) => (await connectMcp(world, 'stdio', key)).tool,
      'MCP over HTTP': async (key) => (await connectMcp(world, 'http', key)).tool,
    };

    test.each(Object.keys(transports))("neither sees nor changes another's data through %s", async (transport) => {
      const [, retired] = await world.pair(...COPIES, 0.99, { user: 'bo' });
      await world.pair(...CONFLICT, 0.9, { user: 'bo' });
      const runs = [await world.consolidate({ user: 'bo' }), await world.consolidate()];
      await world.pair(...copies(1), 0.99, { user: 'bo' });
      await world.pair(...copies(2), 0.99, { user: 'ada' });
      const [conflict] = await world.conflicts();
      const bos = () => world.query('select * from memory_documents where user_id = $1 order by id', conflict.user_id);
      const before = await bos();
      const ask = await transports[transport](await issueKey(world, 'ada'));

      const allowed = [
        await ask('status'),
        await ask('conflicts'),
        await ask('maintenance', { dry_run: true }),
        await ask('maintenance', { job_type: 'all' }),
      ];
      const refused = [
        await ask('maintenance', { user: 'bo' }),
        await ask('resolve', { conflict_id: conflict.id, resolution: 'keep_a' }),
        await ask('restore', { memory_id: retired.id }),
      ];
      for (const { run_id } of runs) refused.push(await ask('status', { run_id }), await ask('undo', { run_id }));

      expect(allowed).toMatchObject([
        { memories: { live: 2, retired: 0 }, open_conflicts: 0 },
        { count: 0 },
        { plan: [{ user: 'ada' }] },
        { results: { consolidation: { users: 1, duplicates_merged: 1 } } },
      ]);
      for (const secret of [
        '"bo"',
        'kiln',
        'dock',
        'Shelf 1',
        world.store.env.CEMS_DATA_DIR ?? 'PostgreSQL',
        runs[1].run_id,
      ])
        expect(JSON.stringify(allowed)).not.toContain(secret);
      expect(refused.map(({ success }) => success)).toEqual(Array(7).fill(false));
      expect([await bos(), await world.conflicts()]).toEqual([before, [conflict]]);
    });

    test("stops working when revoked, and does not then become the operator's", async () => {
      const key = await issueKey(world, 'ada');
      const { call } = await serve(world, { CEMS_API_KEY: key });
      const codeFor = async (key) => (await call('conflicts', { key })).code;
      expect([await codeFor(key), await codeFor(key.slice(0, 16).padEnd(56, '0'))]).toEqual([200, 401]);

      await world.query('update users set is_active = false');
      expect(await codeFor(key)).toBe(403);

      await issueKey(world, 'ada');
      expect(await codeFor(key)).toBe(401);

      await world.query('delete from users');
      expect(await codeFor(key)).toBe(401);
    });
  },
  SERVER_SHAPES,
);

const WHOLE = `cems_ak_${'0123456789abcdef'.repeat(3)}`;

test.each([
  WHOLE.slice(0, -1),
  WHOLE.slice(0, 6),
  WHOLE.slice(3),
  `"${WHOLE}"`,
  `'${WHOLE}'`,
  `\${CEMS_API_KEY}`,
  '$cems_key_2',
  '@CEMS_API_KEY@',
])("%s is not taken for the operator's key", (key) => expect(() => new Keys(key)).toThrow(/CEMS_API_KEY.*refused/));

test.each([['mcp'], ['serve', '--port', '0']])('cems %s does not start with such a key', async (...args) => {
  expectFailure(await runCems(args, { env: { CEMS_API_KEY: WHOLE.slice(0, -1) } }), 2, /cut short/);
});
