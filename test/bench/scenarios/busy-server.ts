import { setTimeout as sleep } from 'node:timers/promises';
import { withRig } from '../rig.ts';
import { exactly, type Scenario, seconds } from '../scenario.ts';
import { generateWorkload } from '../workload/workload.ts';

export const busyServer: Scenario = {
  title: '50 simultaneous HTTP triggers of a 5,000-memory sweep, no provider latency',
  run: () =>
    withRig(generateWorkload({ size: 5000 }), { latency: false }, async ({ serve, provider, countOf }) => {
      const times = await serve(async ({ http }) => {
        let sweeping = true;
        const slowest = async (path: string) => {
          let worst = 0;
          for (; sweeping; await sleep(50)) worst = Math.max(worst, (await http(path)).seconds);
          return worst;
        };
        const watchers = [slowest('/health'), slowest('/api/memory/status')];
        const replies = await Promise.all(Array.from({ length: 50 }, () => http('/api/memory/maintenance', {})));
        sweeping = false;
        return [
          seconds('Sweep', Math.max(...replies.map((reply) => reply.seconds))),
          seconds('Slowest /health', await watchers[0]),
          seconds('Slowest status', await watchers[1]),
        ];
      });
      const pairs = provider.requests.filter(({ task }) => task === 'judge_pairs').flatMap(({ input }) => input.pairs);
      return [...times, exactly('Pairs judged', pairs.length, 750), exactly('Runs', await countOf('cems_runs'), 1)];
    }),
};
