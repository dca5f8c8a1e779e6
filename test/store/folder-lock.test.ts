import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SharedStore } from '../../src/engine/shared-store.ts';
import { isLocked } from '../../src/file-lock.ts';
import { openStore } from '../../src/store/db/open-store.ts';
import { expectFailure, jsonOf, runCems, startCems } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { COPIES } from '../support/examples.ts';
import { startServer } from '../support/servers.ts';
import { describeStores } from '../support/world.ts';

const CONSOLIDATE = ['maintenance', '--job', 'consolidation'];

// Writing a memory opens the store in this process, which then holds the folder.
describe.skipIf(serverUrl)('the embedded store', () => {
  describeStores(
    'the folder lock',
    (world) => {
      const someoneWaits = () =>
        expect.poll(() => isLocked(join(world.env.CEMS_DATA_DIR, 'lock.next')), { timeout: 60_000 }).toBe(true);

      async function sharedStore() {
        const { settings } = await world.context();
        await world.store.close();
        const shared = new SharedStore(settings, { lingerMs: 600_000 });
        onTestFinished(() => shared.close());
        await shared.use(async () => {});
        return { shared, job: () => openStore(settings).then((store) => store.close()) };
      }

      test('a second process gives up with exit code 75', async () => {
        await world.pair(...COPIES, 0.99);

        expectFailure(await runCems([...CONSOLIDATE, '--wait', '1'], { env: world.env }), 75, world.env.CEMS_DATA_DIR);
        expect(await world.texts()).toEqual(COPIES);
      });

      test('a waiting process gets its turn, and sees what the first one wrote', async () => {
        const first = await world.add(COPIES[0]);
        const { finished } = startCems([...CONSOLIDATE, '--json'], { env: world.env });
        await someoneWaits();

        await world.add(COPIES[1], { near: first });
        await world.store.close();

        expect(jsonOf(await finished).results.duplicates_merged).toBe(1);
      });

      test('a job gets its turn while a client polls serve five times a second, and every poll is answered', async () => {
        await world.pair(...COPIES, 0.99);
        const { call, child, finished } = await startServer(world);
        const polls = [await call('status')];
        const timer = setInterval(() => polls.push(call('status')), 200);

        const job = await runCems([...CONSOLIDATE, '--wait', '30', '--json'], { env: world.env });
        clearInterval(timer);
        const codes = (await Promise.all(polls)).map(({ code }) => code);
        child.kill();
        await finished;

        expect(jsonOf(job).results.duplicates_merged).toBe(1);
        expect(new Set(codes)).toEqual(new Set([200]));
      });

      test('and while requests overlap, so that the store is never idle', async () => {
        const { shared, job } = await sharedStore();
        const requests = [];
        const timer = setInterval(() => requests.push(shared.use(() => sleep(200))), 20);

        await job().finally(() => clearInterval(timer));

        await Promise.all(requests);
        await shared.close();
      });

      test('a waiting job does not keep a client from asking after a run that is at work', async () => {
        const { shared, job } = await sharedStore();
        let endRun;
        const run = shared.use(() => new Promise((resolve) => (endRun = resolve)));
        const waiting = job();
        await someoneWaits();

        for (const poll of [1, 2, 3]) expect(await shared.use(async () => poll)).toBe(poll);

        endRun();
        await Promise.all([run, waiting]);
      });
    },
    ['own'],
  );
});
