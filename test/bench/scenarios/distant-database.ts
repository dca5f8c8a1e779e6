import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { withRig } from '../rig.ts';
import { CONSOLIDATE, type Scenario, seconds } from '../scenario.ts';
import { cloneUser } from '../seed.ts';
import { generateWorkload } from '../workload/workload.ts';

const ONE_WAY_MS = 10;

function relay(from: Socket, to: Socket) {
  from.setNoDelay().on('data', (bytes) => setTimeout(() => to.write(bytes), ONE_WAY_MS));
  from.on('close', () => setTimeout(() => to.destroy(), ONE_WAY_MS)).on('error', () => {});
}

const fromAfar = (label: string, size: number, users: number) =>
  withRig(generateWorkload({ size }), {}, async ({ store, cems }) => {
    if (!store.env.CEMS_DATABASE_URL) throw new Error('This scenario needs CEMS_TEST_DATABASE_URL.');
    await store.use((client) => cloneUser(client, users));
    const url = new URL(store.env.CEMS_DATABASE_URL);
    const { hostname, port } = url;
    const proxy = createServer((client) => {
      const server = connect(Number(port || 5432), hostname);
      relay(client, server);
      relay(server, client);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    url.host = `127.0.0.1:${proxy.address().port}`;
    const time = async (name, args) =>
      seconds(`${label}: ${name}`, (await cems(args, { CEMS_DATABASE_URL: url.href })).seconds);
    const figures = [
      await time('sweep', CONSOLIDATE),
      await time('again', CONSOLIDATE),
      await time('status', ['status']),
    ];
    proxy.close();
    return figures;
  });

export const distantDatabase: Scenario = {
  title: 'PostgreSQL 20 ms away, no provider latency',
  long: true,
  run: async () => [...(await fromAfar('1 user of 1,000', 1000, 1)), ...(await fromAfar('50 users of 100', 100, 50))],
};
