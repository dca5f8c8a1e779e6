import { randomUUID } from 'node:crypto';
import { CemsError, EXIT, UsageError } from '../errors.ts';
import { Budget } from '../models/budget.ts';
import { BUILTIN_MODEL, TRY_LOCAL } from '../models/builtin-embedder.ts';
import { BudgetSpent } from '../models/failures.ts';
import { describeResiduals } from '../rules/residuals.ts';
import { whyNotOnSource, whyOff } from '../rules/timetable.ts';
import { explainDatabaseError } from '../store/db/explain-error.ts';
import { refreshSchemaFeatures } from '../store/db/inspect.ts';
import type { Context } from '../store/db/store.ts';
import { tidyBookkeeping } from '../store/ledger/housekeeping.ts';
import { listResidualIds } from '../store/ledger/residuals.ts';
import { finishRun, startRun } from '../store/ledger/runs.ts';
import { usersInTurn } from '../store/ledger/turns.ts';
import { findUser, type User } from '../store/memories/users.ts';
import { readVectorSpace } from '../store/vectors/vector-space.ts';
import { forEachUser } from './for-each-user.ts';
import type { Job, JobEntry } from './job.ts';
import { RunLocks } from './locks.ts';
import { modelsFor } from './models.ts';
import { noticeErasures } from './notice-erasures.ts';
import { beginOnSource, endOnSource, previewOnSource } from './on-a-source.ts';
import { noPlan, overlay, type Plan } from './overlay.ts';
import { type JobReport, jobReport, runReport } from './report.ts';
import { isAskedFor, isPartial, type Progress, type Request } from './request.ts';
import type { Run } from './run.ts';
import { Tally } from './tally.ts';
import { userStore } from './user-store.ts';

const RETIRED_IDS_NOTE =
  'the ids of retired memories no longer resolve in the application, which cannot delete them either; "cems forget ID" erases one';

export interface Watcher {
  runId?: string;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Something that the operator should hear at once, and not only in the report. */
  onNotice?(text: string): void;
  onJobStart?(job: string): void;
  onJobEnd?(report: JobReport): void;
}

/** Runs one of the jobs, or all in order. Once a job has started, its failure is in the report and is not thrown. */
export async function maintain(context: Context, jobs: JobEntry[], request: Request, watcher: Watcher = {}) {
  const { settings, store } = context;
  await refreshSchemaFeatures(store);
  const asked = jobs.filter(({ job }) => isAskedFor(request, job));
  const refusal = request.job !== 'all' && asked[0] && whyNotOnSource(asked[0], settings);
  if (refusal) throw new UsageError(`${request.job} cannot run on this source: ${refusal}.`);
  if (request.switchModel && store.mirror && !store.mirror.vectors?.switchTo)
    throw (
      store.mirror.missingSourceError ??
      new UsageError(
        'Of all sources, cems can switch the model of only a mem0 table. Have the application embed its rows again, and set CEMS_EMBEDDING_MODEL to match.',
      )
    );
  const user = request.user === undefined ? undefined : await findUser(store, request.user);
  const id = watcher.runId ?? randomUUID();
  const budget = new Budget(request.maxCalls, request.maxTokens ?? settings.CEMS_MAX_TOKENS);
  const locks = new RunLocks(store, id, watcher.signal);
  const { signal } = locks;
  const plans = new Map<string, Plan>();
  const reports: JobReport[] = [];
  try {
    for (const entry of asked) {
      if (signal.aborted && reports.length > 0) break;
      const [key, job] = [{ id, job: entry.job }, (await entry.load()).default];
      await startRun(store, key, user?.id, request.dryRun, isPartial(request));
      watcher.onJobStart?.(key.job);
      const yields = entry.optional && request.job === 'all';
      const tally = new Tally(job.counters, job.notes, (error) => Boolean(yields) && error instanceof BudgetSpent);
      const models = modelsFor(context, signal, budget, !request.switchModel);
      const run: Run = {
        ...{ ...context, key, request, locks, signal, tally, now: Date.now(), track: tracker(watcher) },
        erasing: new Set(),
        residualIds: [],
        models,
        storeOf(userId) {
          const stored = userStore(store, userId, { run: key, hard: request.hard, lock: userId }, models.vectors);
          const plan = plans.get(userId) ?? noPlan();
          if (request.dryRun && request.job === 'all') plans.set(userId, plan);
          return request.dryRun ? overlay(stored, plan) : stored;
        },
        announce(text) {
          tally.note(text);
          watcher.onNotice?.(text);
        },
      };
      const skipped = whyNotOnSource(entry, settings) ?? whyOff(entry, settings);
      const start = () => runJob(run, job, user, reports.length === 0, skipped);
      reports.push(await (yields ? budget.withHalf(start) : start()));
      watcher.onJobEnd?.(reports.at(-1)!);
      // What is wrong with a source or its embedder is wrong for every job.
      if (store.mirror && (store.mirror.missingSourceError || tally.exitCode === EXIT.usage)) break;
    }
    // The next run tidies just as well, so a failure here is not this one's.
    if (!request.dryRun && !signal.aborted) await tidyBookkeeping(store).catch(() => {});
  } finally {
    await locks.close();
  }
  return runReport(context, request, id, reports, request.dryRun ? await previewOnSource(store, reports) : undefined);
}

async function runJob(
  run: Run,
  job: Job,
  user: User | undefined,
  isFirst: boolean,
  skipped?: string,
): Promise<JobReport> {
  const { store, key, tally, models } = run;
  const fail = (error: unknown) => tally.fail(explainDatabaseError(error, store.name));
  try {
    const users = user ? [user] : await usersInTurn(store, key.job);
    if (users.length === 0 && !store.mirror?.missingSourceError)
      tally.note(
        store.mirror
          ? 'the source has no memories yet'
          : 'the store has no active users yet; "cems import" brings memories in',
      );
    if (isFirst) {
      if (store.unknownColumns.length > 0)
        tally.note(
          `memories that differ in a column that cems does not know are kept apart: ${store.unknownColumns.join(', ')}`,
        );
      if (store.mirror) await beginOnSource(run, user?.id);
      const { userIds, tidied } = await noticeErasures(store, user?.id, run.request.dryRun);
      run.erasing = userIds;
      tally.count('vanished_in_housekeeping', tidied);
    }
    if (isFirst && !models.embedder && (await readVectorSpace(store)).model === BUILTIN_MODEL) tally.note(TRY_LOCAL);
    if (skipped) tally.note(`skipped: ${skipped}`);
    else {
      await job.prepare?.(run);
      await forEachUser(run, job, users);
      if (isFirst && store.mirror) await endOnSource(run, user?.id);
    }
    if (isFirst)
      for (const problem of describeResiduals([...run.residualIds, ...(await listResidualIds(store, user?.id))]))
        tally.fail(new CemsError(problem, EXIT.workLeft));
  } catch (error) {
    fail(error);
  }
  if (store.mirror && !store.mirror.isFiles && tally.hasRetired) tally.note(RETIRED_IDS_NOTE);
  for (const problem of store.mirror?.takeProblems() ?? []) tally.fail(new CemsError(problem, EXIT.workLeft));
  const usage = models.budget.takeUsage();
  const report = () => jobReport(key.job, tally, usage, (Date.now() - run.now) / 1000);
  await finishRun(store, key, report()).catch(fail);
  return report();
}

/** Adds up each task's steps over all users. */
function tracker({ onProgress }: Watcher): Run['track'] {
  const tasks = new Map<string, Progress>();
  return (task, steps) => {
    const progress = tasks.get(task) ?? { task, done: 0, total: 0 };
    tasks.set(task, progress);
    progress.total += steps;
    const tick = (done: number) => {
      progress.done += done;
      if (steps > 0) onProgress?.({ ...progress });
    };
    tick(0);
    return tick;
  };
}
