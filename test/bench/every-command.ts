import { JOB_NAMES } from '../../src/jobs/catalog.ts';
import type { Rig } from './rig.ts';
import { type Figure, seconds } from './scenario.ts';
import { generateWorkload, type Workload } from './workload/workload.ts';

type Timings = Map<string, number>;

/** Sets up a store or source that holds the workload, for as long as `use` takes. */
type Place = (workload: Workload, use: (rig: Rig) => Promise<void>) => Promise<void>;

/** Of every ten memories, one is an observation and one is stale, so that each job has work. */
function mixedWorkload(size: number) {
  const workload = generateWorkload({ size });
  for (const memory of workload.memories) {
    if (memory.project.endsWith('-1')) memory.category = 'observation';
    if (memory.project.endsWith('-2')) memory.daysOld = 100;
  }
  return workload;
}

const recorder = (timings: Timings) => async (name: string, call: Promise<{ seconds: number; report }>) => {
  const { seconds, report } = await call;
  timings.set(name, seconds);
  return report;
};

/** A source is summarized only if this is set. */
const SETTINGS = { CEMS_STALE_DAYS: '30' };

/** In an order in which each finds something to do. */
const commandLine =
  (refused: string[]) =>
  async ({ cems, fileOf }: Rig, timings: Timings) => {
    const timeAs = (name: string, ...args: string[]) =>
      refused.includes(name) ? undefined : recorder(timings)(name, cems(args, SETTINGS));
    const time = (...args: string[]) => timeAs(args[0], ...args);

    await time('audit');
    await time('init');
    await timeAs('dry run', 'maintenance', '--job', 'consolidation', '--dry-run');
    const runs = {};
    for (const job of JOB_NAMES) runs[job] = (await timeAs(job, 'maintenance', '--job', job))?.run_id;
    for (const job of ['summarization', 'reflect']) if (runs[job]) await timeAs(`undo ${job}`, 'undo', runs[job]);
    const sweep = await timeAs('full sweep', 'maintenance', '--job', 'consolidation', '--full-sweep');
    await timeAs('unchanged night', 'maintenance', '--job', 'consolidation');
    for (const args of [['status'], ['doctor'], ['schedule', 'cron'], ['review'], ['runs']]) await time(...args);
    await timeAs('runs last', 'runs', 'last');
    const { changes } = await timeAs('runs RUN', 'runs', runs.consolidation, '--verbose');
    await timeAs('undo CHANGE', 'undo', changes.find(({ kind }) => kind === 'merge').id);

    const [conflict] = (await time('conflicts')).conflicts;
    await time('resolve', conflict.id, 'keep_a');
    const resolved = await timeAs(
      'resolve --all',
      'resolve',
      '--all',
      conflict.newer ? 'keep_newer' : 'dismiss',
      '--yes',
    );
    await timeAs('undo resolve --all', 'undo', resolved.run_id);
    const [{ id }] = (await time('list', '--retired')).memories;
    for (const name of ['history', 'restore', 'pin', 'unpin']) await time(name, id);
    await timeAs('undo full sweep', 'undo', sweep.run_id);
    await time('add', 'The benchmark added this.');
    const [one, another] = (await cems(['list'])).report.memories;
    await time('search', 'timeouts in staging', '--user', one.user);
    await time('import', (await time('export', '--out', fileOf([]))).out);

    await time('edit', id, '--text', 'The benchmark wrote this.');
    await time('forget', one.id);
    await timeAs('forget --hard', 'forget', another.id, '--hard', '--yes');
    await timeAs('forget --matching', 'forget', '--matching', 'staging', '--yes');
    await time('purge', '--older-than', '0', '--yes');
    await time('detach', '--yes');
  };

const throughDoor = (door: 'http' | 'mcp') => (rig: Rig, timings: Timings) =>
  rig.serve(async ({ http, mcp }) => {
    const path = (name: string) => `/api/memory/${name === 'resolve' ? 'conflict/resolve' : name}`;
    const time = (name: string, input?, label = name) =>
      recorder(timings)(`${door} ${label}`, door === 'http' ? http(path(name), input) : mcp(`memory_${name}`, input));
    await time('maintenance', { job_type: 'consolidation' }, 'consolidation');
    await time('status');
    const [{ id, doc_b_id }] = (await time('conflicts')).conflicts;
    await time('resolve', { conflict_id: id, resolution: 'keep_a' });
    const { run_id } = await time('restore', { memory_id: doc_b_id });
    if (door === 'mcp') await time('undo', { run_id });
  });

/** Times each command but those that are `refused` there, and each endpoint and tool, on 1,000 memories and on 10,000. */
export async function timeEveryCommand(place: Place, refused: string[] = []) {
  async function timingsOn(size: number) {
    const timings: Timings = new Map();
    for (const use of [commandLine(refused), throughDoor('http'), throughDoor('mcp')])
      await place(mixedWorkload(size), (rig) => use(rig, timings));
    return timings;
  }
  const [small, large] = [await timingsOn(1000), await timingsOn(10_000)];
  const figures = [...small].map(
    ([name, time]): Figure => seconds(name, time, `${large.get(name).toFixed(2)} s on 10,000`),
  );
  return { figures, large };
}
