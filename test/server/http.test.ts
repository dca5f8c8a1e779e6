import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { expectFailure } from '../support/cli.ts';
import { CONFLICT, COPIES, COVERED, PARAPHRASES } from '../support/examples.ts';
import { hold } from '../support/hold.ts';
import { addManyNotes, range } from '../support/notes.ts';
import { OPERATOR_KEY, serve, startServer } from '../support/servers.ts';
import { describeStores } from '../support/world.ts';

describeStores(
  'cems serve',
  (world) => {
    test("the five endpoints answer in a CEMS server's shapes", async () => {
      const [, copy] = await world.pair(...COPIES, 0.99);
      await world.pair(...CONFLICT, 0.9);
      const { call } = await startServer(world);

      expect(await call('maintenance', { body: '' })).toMatchObject({
        code: 200,
        body: { success: true, job_type: 'consolidation', results: { duplicates_merged: 1, conflicts_found: 1 } },
      });
      const { body: status } = await call('status');
      expect(status).toMatchObject({ status: 'healthy', scheduler_jobs: status.jobs });
      expect(status.jobs[0]).toMatchObject({ id: 'nightly_consolidation', last_run: { status: 'success' } });
      const { body: listed } = await call('conflicts?status=open&limit=50');
      expect(listed).toMatchObject({ success: true, count: 1, conflicts: [{ status: 'open' }] });
      const decision = { conflict_id: listed.conflicts[0].id, resolution: 'keep_b' };
      expect((await call('conflict/resolve', { body: decision })).body).toMatchObject({ success: true, ...decision });
      const restoring = { body: { memory_id: copy.id } };
      expect((await call('restore', restoring)).body).toMatchObject({ success: true, memory_id: copy.id });
      expect((await call('restore', restoring)).code).toBe(404);

      // On the embedded store, this also shows that an idle server lets others in.
      expect((await world.texts()).sort()).toEqual([...COPIES, listed.conflicts[0].doc_b_content].sort());
    });

    test('bad requests get a 4xx with the cause, and change nothing', async () => {
      await world.pair(...COPIES, 0.99);
      const { call } = await serve(world);
      const cases = [
        ['maintenance', { body: {}, key: null }, 401, /Bearer/],
        ['nonesuch', { key: 'wrong' }, 401, /key/],
        ['nonesuch', {}, 404, /endpoint/],
        ['maintenance', { body: '{"job_type":' }, 400, /not JSON/],
        ['maintenance', { body: [] }, 400, /object/],
        ['maintenance', { body: { job_type: 'purge' } }, 400, /job_type.*consolidation/],
        ['maintenance', { body: { job_type: 'compilation' } }, 421, /run by the CEMS server/],
        ['maintenance', { body: { limit: -1 } }, 400, /limit/],
        ['maintenance', { body: { user: 'nobody' } }, 404, /nobody/],
        ...['hard', 'force', 'switch_model', 'dryrun'].map((name) => [
          'maintenance',
          { body: { [name]: true } },
          400,
          RegExp(`${name} cannot be given`),
        ]),
        ['maintenance?dry_run=true', { body: {} }, 400, /JSON body/],
        ['conflicts?limit=many', {}, 400, /limit/],
        ['conflict/resolve', { body: { conflict_id: 'abc', resolution: 'burn' } }, 400, /resolution/],
        ['conflict/resolve', { body: { conflict_id: "'; --", resolution: 'merge' } }, 404, /no open conflict/],
        ['restore', { body: {} }, 400, /memory_id/],
        ['maintenance', { body: ' '.repeat(70_000) }, 413, /64 kB/],
      ];

      for (const [path, options, code, cause] of cases)
        expect(await call(path, options)).toMatchObject({ code, body: { error: expect.stringMatching(cause) } });

      expect((await call('/health', { key: null })).code).toBe(200);
      expect(await world.texts()).toEqual(COPIES);
    });

    test('a flood is told to slow down', async () => {
      const { call } = await serve(world);

      let reply;
      do reply = await call('status', { key: 'wrong' });
      while (reply.code === 401);

      expect([reply.code, reply.headers.get('retry-after')]).toEqual([429, '10']);
      expect((await call('status')).code).toBe(200);
    });

    test('50 triggers at once are one run, which can be polled while it works', async () => {
      await world.pair(...COVERED, 0.9);
      const judging = hold(world.provider, 'judge_pairs');
      const { call } = await serve(world);

      const replies = await Promise.all(
        range(50).map(() => call('maintenance', { body: {}, headers: { prefer: 'respond-async' } })),
      );

      const places = new Set(replies.map(({ code, headers }) => code === 202 && headers.get('location')));
      expect([...places]).toEqual([`/api/memory/runs/${replies[0].body.run_id}`]);
      const poll = async () => (await call([...places][0])).body;
      expect((await poll()).status).toBe('running');
      judging.release();
      await expect
        .poll(poll, { timeout: 30_000 })
        .toMatchObject({ status: 'success', results: { duplicates_merged: 1 } });
      expect(world.asked('judge_pairs')).toHaveLength(1);
    });

    test('a dry run gives the plan, and reindex will not change the model', async () => {
      await world.pair(...COPIES, 0.99);
      const before = await world.snapshot();
      const { call } = await serve(world, { CEMS_EMBEDDING_MODEL: 'another' });

      expect((await call('maintenance', { body: { dry_run: true } })).body.plan).toMatchObject([{ kind: 'merge' }]);
      expect((await call('maintenance', { body: { job_type: 'reindex' } })).body.error).toMatch(/command line/);

      expect(await world.snapshot()).toEqual(before);
    });

    test('the brake holds over HTTP, page by page', async () => {
      await addManyNotes(world, 300, { days: 200 });
      const { call } = await serve(world);

      for (const _ of range(3)) {
        const { body } = await call('maintenance', { body: { job_type: 'reindex', limit: 100 } });
        expect(body).toMatchObject({ success: false, results: { memories_archived: 0, spared_by_brake: 300 } });
      }
    });

    test('SIGTERM lets the request in hand end', async () => {
      await world.pair(...PARAPHRASES, 0.9);
      const judging = hold(world.provider, 'judge_pairs');
      const { call, child, finished } = await startServer(world);
      const reply = call('maintenance', { body: {} });
      await judging.reached;

      child.kill('SIGTERM');
      await expect.poll(() => call('/health').catch(() => 'closed'), { timeout: 30_000 }).toBe('closed');
      judging.release();

      expect((await reply).body.results.duplicates_merged).toBe(1);
      expect((await finished).code).toBe(0);
    });

    test('/mcp turns away a foreign Host or Origin', async () => {
      const { url } = await serve(world);

      for (const header of [{ host: 'elsewhere.example' }, { origin: 'https://elsewhere.example' }]) {
        const headers = { authorization: `Bearer ${OPERATOR_KEY}`, ...header };
        const [reply] = await once(request(`${url}/mcp`, { method: 'POST', headers }).end('{}'), 'response');
        expect(reply.resume().statusCode).toBe(403);
      }
    });

    test('a body may be missing, or come in chunks', async () => {
      const { url } = await serve(world);

      for (const chunks of [[], ['{"dry_run"', ': true}']]) {
        const headers = { authorization: `Bearer ${OPERATOR_KEY}`, 'transfer-encoding': 'chunked' };
        const posting = request(`${url}/api/memory/maintenance`, { method: 'POST', headers });
        for (const chunk of chunks) posting.write(chunk);
        const [reply] = await once(posting.end(), 'response');
        expect(await json(reply)).toMatchObject({ success: true, dry_run: chunks.length > 0 });
      }
    });

    test('it does not start if no key could be valid', async () => {
      await world.user('ada');

      expectFailure(await world.cems(['serve', '--port', '0']), 2, /CEMS_API_KEY/);
    });
  },
  ['own'],
);
