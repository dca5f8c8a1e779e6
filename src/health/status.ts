import { counted } from '../counted.ts';
import { erasesWords } from '../rules/erasure.ts';
import { describeResiduals } from '../rules/residuals.ts';
import { shortId } from '../rules/short-id.ts';
import { nextRun, type Schedule, type Slot, timetable } from '../rules/timetable.ts';
import type { Context, Store } from '../store/db/store.ts';
import { readErasures } from '../store/ledger/erasures.ts';
import { listResidualIds } from '../store/ledger/residuals.ts';
import { listRecentRuns, type RunRecord, readLastStarts } from '../store/ledger/runs.ts';
import { listDistrusted } from '../store/ledger/trust.ts';
import { readCounts } from '../store/memories/overview.ts';
import { readVectorSpace } from '../store/vectors/vector-space.ts';

export type Status = Awaited<ReturnType<typeof readStatus>>;

const RECENT_RUNS = 14;
/** Covers a late start, and the hour that a change of the clocks skips. */
const GRACE_MS = 2 * 3_600_000;
/** The database's clock dates a run, and may be behind the scheduler's. */
const EARLY_MS = 10 * 60_000;

export async function readStatus({ settings, store, userId }: Context, schedules: Schedule[]) {
  const slots = timetable(schedules, settings).sort((a, b) => Number(a.optional) - Number(b.optional));
  const names = slots.map(({ job }) => job);
  const checker = (settings.check ?? settings.chat)?.model;
  // One after another, since a further connection takes longer than any of these.
  const [starts, space] = [await readLastStarts(store), await readVectorSpace(store)];
  const runs = await listRecentRuns(store, names, RECENT_RUNS, userId);
  const distrusted = await listDistrusted(store, checker, userId);
  const { memories, openConflicts, leftOver, waiting, parked } = await readCounts(store, userId);
  const jobs = slots.map((slot) => {
    const own = runs.filter(({ job }) => job === slot.job);
    return jobStatus(slot, own, starts.byJob[slot.job] ?? (slot.optional ? new Date() : starts.firstUsedAt));
  });
  const alarms = [
    ...jobs.flatMap(alarmsOf),
    ...((await hasInterruptedErasure(store, userId)) ? [INTERRUPTED_ERASURE] : []),
    ...describeResiduals(await listResidualIds(store, userId)),
    ...Array.from(
      Map.groupBy(distrusted, ({ model }) => model),
      distrustAlarm,
    ),
  ];
  return {
    healthy: alarms.length === 0,
    alarms,
    jobs,
    memories,
    distrusted,
    open_conflicts: openConflicts,
    waiting: { memories: leftOver, pairs: waiting, parked_pairs: parked },
    vectors: { model: space.model, dimensions: space.width },
    time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    store: store.name,
    settings_file: settings.file ?? null,
  };
}

const INTERRUPTED_ERASURE =
  'An erasure was interrupted, and derived texts may still hold its words. Run "cems forget" again, or any job.';

/** An application's deletions also wait for the next run, but that is no fault. */
async function hasInterruptedErasure(store: Store, userId?: string): Promise<boolean> {
  const lastRuns = await listRecentRuns(store, ['forget', 'erasure'], 1, userId);
  if (lastRuns.every(({ status }) => status === 'success' || status === 'running')) return false;
  return (await readErasures(store, userId)).some(erasesWords);
}

/** `runs` may be one user's, while the schedule is kept by everybody's. */
function jobStatus(slot: Slot, runs: RunRecord[], lastStart: string | Date) {
  const [last = null] = runs;
  const expected = nextRun(slot, new Date(new Date(lastStart).getTime() + EARLY_MS));
  return {
    id: slot.id,
    name: slot.name,
    job: slot.job,
    next_run: nextRun(slot, new Date()),
    last_run: last,
    overdue: last?.status !== 'running' && expected.getTime() + GRACE_MS < Date.now(),
    recent_changes: runs.map(({ changes }) => changes).reverse(),
  };
}

function alarmsOf({ job, overdue, last_run: last }: ReturnType<typeof jobStatus>): string[] {
  const alarms = overdue ? [`${job} is overdue. Check that cron or its timer starts it.`] : [];
  if (last && last.status !== 'success' && last.status !== 'running') {
    alarms.push(`The last run of ${job} ended as "${last.status}". See "cems runs ${shortId(last.id)}".`);
  }
  return alarms;
}

const distrustAlarm = ([model, users]: [string, unknown[]]) =>
  `${model} failed its decoys, and is not trusted for ${counted(users.length, 'user')}: only copies are merged. Set CEMS_CHECK_MODEL to a stronger model, or have "cems doctor" score it again.`;
