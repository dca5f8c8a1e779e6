import { dot } from '../../../src/rules/vectors.ts';
import { withRig } from '../rig.ts';
import { CONSOLIDATE, count, exactly, runFigure, type Scenario, seconds } from '../scenario.ts';
import { addMemories, cloneUser } from '../seed.ts';
import { oracle } from '../workload/oracle.ts';
import { WIDTH } from '../workload/vectors.ts';
import { generateWorkload, type Workload } from '../workload/workload.ts';
import { outcomeFigures } from './consolidation.ts';
import { statusFigure } from './status.ts';

const SWEEP = [...CONSOLIDATE, '--full-sweep'];

/** Timed on the pairs of 1,000 vectors, and scaled up. */
function allPairsSeconds({ memories }: Workload): number {
  const vectors = memories.slice(0, 1000).map(({ vector }) => vector());
  const started = performance.now();
  const close = vectors.flatMap((a, index) => vectors.slice(index + 1).filter((b) => dot(a, b) >= 0.8));
  if (close.length === 0) throw new Error('The sample has no planted pair.');
  return ((performance.now() - started) / 1000) * (memories.length / vectors.length) ** 2;
}

const sweepOfOneGroup = (indexed: boolean): Scenario => ({
  title: `a full sweep of 5,000 and of 50,000 memories in one project${indexed ? '' : '; no HNSW index'}`,
  long: true,
  async run() {
    const sweep = (workload: Workload) =>
      withRig(workload, { indexed }, async (rig) => {
        const run = await rig.cems(SWEEP);
        return { ...run, outcome: await outcomeFigures(rig, workload, run.requests) };
      });
    const workload = generateWorkload({ size: 50_000, groups: 1 });
    const [small, large] = [await sweep(generateWorkload({ size: 5000, groups: 1 })), await sweep(workload)];
    const plain = allPairsSeconds(workload);
    return [
      runFigure('5,000', small),
      runFigure('50,000', large),
      { name: 'Growth', value: `${(large.seconds / small.seconds).toFixed(1)}x` },
      seconds('All-pairs dot products', plain),
      { name: 'As fast as those', value: `${(plain / large.seconds).toFixed(0)}x` },
      ...large.outcome,
    ];
  },
});

export const oneGroup = sweepOfOneGroup(true);
export const oneGroupUnindexed = sweepOfOneGroup(false);

export const nightly: Scenario = {
  title: 'a full sweep of 100,000 memories in one project, then a night with 500 new ones; no HNSW index',
  long: true,
  run() {
    const workload = generateWorkload({ size: 100_500, groups: 1 });
    const { memories } = workload;
    const old = memories.slice(0, -500).map((memory) => ({ ...memory, daysOld: 20 }));
    return withRig({ ...workload, memories: old }, { indexed: false }, async (rig) => {
      const { cems, store, provider } = rig;
      Object.assign(provider, oracle(workload));
      const sweep = await cems(SWEEP);
      await store.use((client) => addMemories(client, memories.slice(-500)));
      const night = await cems(CONSOLIDATE);
      return [
        runFigure('Full sweep', sweep),
        runFigure('Nightly run', night),
        exactly('Merged that night', night.report.results.duplicates_merged, 50),
        await statusFigure(rig),
      ];
    });
  },
};

export const million: Scenario = {
  title: `1,000,000 memories of 100 users, ${count(WIDTH)} dimensions; no HNSW index`,
  long: true,
  async run() {
    const figures = [];
    for (const processes of [1, 2]) {
      await withRig(generateWorkload({ size: 10_000 }), { indexed: false }, async (rig) => {
        const { cems, store, countOf } = rig;
        await store.use((client) => cloneUser(client, 100));
        const runs = await Promise.all(Array.from({ length: processes }, () => cems(SWEEP)));
        figures.push(
          ...runs.map((run, index) => runFigure(`Process ${index + 1} of ${processes}`, run)),
          exactly('Merged', await countOf('memory_documents where deleted_at is not null'), 100_000),
          await statusFigure(rig),
        );
      });
    }
    return figures;
  },
};
