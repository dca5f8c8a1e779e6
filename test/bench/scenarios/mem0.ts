import { withRig } from '../rig.ts';
import { CONSOLIDATE, count, exactly, runFigure, type Scenario, seconds } from '../scenario.ts';
import { seedMem0 } from '../seed.ts';
import { oracle } from '../workload/oracle.ts';
import { WIDTH } from '../workload/vectors.ts';
import { generateWorkload } from '../workload/workload.ts';

const SIZE = 100_000;

const scenario = (users: number): Scenario => ({
  title: `a mem0 table of ${count(SIZE)} rows and ${count(users)} user(s): audit, first sweep, unchanged night; no HNSW index`,
  long: true,
  run: () =>
    withRig(null, {}, async ({ cems, store, provider, countOf }) => {
      const workload = generateWorkload({ size: SIZE, groups: users });
      Object.assign(provider, { width: WIDTH, ...oracle(workload) });
      await store.use((client) => seedMem0(client, workload.memories));
      const onMem0 = (args: string[]) => cems(args, { CEMS_SOURCE: 'mem0' });

      const audit = await onMem0(['audit']);
      const sweep = await onMem0([...CONSOLIDATE, '--full-sweep']);
      const night = await onMem0(CONSOLIDATE);
      const { prompt_tokens, completion_tokens } = sweep.report.usage;
      return [
        runFigure('Audit', audit),
        runFigure('First sweep', sweep),
        runFigure('Unchanged night', night),
        { name: 'Sweep against night', value: `${(sweep.seconds / night.seconds).toFixed(0)}x` },
        seconds('status', (await onMem0(['status'])).seconds),
        {
          name: 'Tokens of the sweep',
          value: count(prompt_tokens + completion_tokens),
          note: `the audit said ${count(audit.report.estimate.tokens)}`,
        },
        exactly('Copies in the audit', audit.report.copies, SIZE * 0.05),
        exactly('Rows left', await countOf('mem0'), SIZE * 0.9),
        exactly('Requests that night', night.requests.length, 0),
      ];
    }),
});

export const [mem0InPlace, mem0OneUser] = [scenario(100), scenario(1)];
