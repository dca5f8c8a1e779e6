import { setTimeout as sleep } from 'node:timers/promises';
import { workOn } from '../engine/open.ts';
import { SharedStore } from '../engine/shared-store.ts';
import { CemsError, EXIT, NotFoundError } from '../errors.ts';
import { readStatus } from '../health/status.ts';
import { JOBS } from '../jobs/catalog.ts';
import { findRun } from '../review/find-one.ts';
import { findQuestion } from '../review/questions.ts';
import { resolve } from '../review/resolve.ts';
import { restore } from '../review/restore.ts';
import { undoRun } from '../review/undo-run.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { Context } from '../store/db/store.ts';
import { listWaitingPairs } from '../store/ledger/list-waiting-pairs.ts';
import { listConflicts } from '../store/memories/conflicts.ts';
import { BackgroundRuns } from './background-runs.ts';
import { Denial } from './denial.ts';
import { type Caller, Keys } from './keys.ts';
import type { Requests } from './requests.ts';

const MOST_RUNS = 32;
/** What describes the host is for its operator. */
const HOST_DETAILS = { store: undefined, settings_file: undefined, provider: undefined };

/** What HTTP and MCP offer. Each call is limited to what its caller may reach, and none can destroy. */
export class Service {
  readonly shared: SharedStore;
  readonly keys: Keys;
  private readonly runs: BackgroundRuns;
  private readonly calls = new Set<Promise<unknown>>();
  private readonly stop = new AbortController();

  constructor(
    readonly settings: Settings,
    readonly log: (text: string) => void,
  ) {
    this.shared = new SharedStore(settings, { lingerMs: 300, waitSeconds: 10 });
    this.keys = new Keys(settings.CEMS_API_KEY, this.shared);
    this.runs = new BackgroundRuns(settings, this.shared, this.stop.signal);
  }

  /** The run's report, or after `waitMs` its id. */
  async maintenance({ user }: Caller, given: Requests['maintenance'], waitMs?: number) {
    if (user && (given.user ?? user.name) !== user.name) throw new Denial(403, 'This key reaches only its own user.');
    if (this.runs.all.length >= MOST_RUNS) throw new Denial(429, `${MOST_RUNS} runs are at work. Try again later.`);
    const { runId, started, report } = this.runs.start({
      job: given.job_type,
      user: user?.name ?? given.user ?? undefined,
      dryRun: given.dry_run || undefined,
      fullSweep: given.full_sweep || undefined,
      limit: given.limit || undefined,
      offset: given.offset || undefined,
      maxCalls: given.max_calls ?? undefined,
      maxTokens: given.max_tokens == null ? undefined : Math.min(given.max_tokens, this.settings.CEMS_MAX_TOKENS),
      keepModel: true,
    });
    const timeout = waitMs === undefined ? [] : [started.then(() => sleep(waitMs, null, { ref: false }))];
    const ended = await Promise.race([report, ...timeout]);
    if (!ended) return { success: true, job_type: given.job_type, run_id: runId, status: 'running' as const };
    return { ...ended, ...(user && HOST_DETAILS) };
  }

  async run(caller: Caller, { run_id }: Requests['run']) {
    // Read first: a run that ends meanwhile must not look ended with its last job still missing.
    const runningIds = this.runs.all.map(({ runId }) => runId);
    const jobs = await this.as(caller, (context) => findRun(context, run_id));
    const [{ id, results }] = jobs;
    const worst = jobs.findLast(({ status }) => status !== 'success')?.status ?? 'success';
    const byJob = Object.fromEntries(jobs.map((job) => [job.job, job.results]));
    const status = runningIds.includes(id) ? 'running' : worst;
    return { success: true, run_id: id, status, results: jobs.length > 1 ? byJob : results, jobs };
  }

  async status(caller: Caller) {
    const status = await this.as(caller, (context) => readStatus(context, JOBS));
    const hidden = caller.user && HOST_DETAILS;
    return { success: true, status: 'healthy', ...status, scheduler_jobs: status.jobs, ...hidden };
  }

  conflicts(caller: Caller, { kind, ...filter }: Requests['conflicts']) {
    return this.as(caller, async ({ store, userId }) => {
      const conflicts = await listConflicts(store, { ...filter, userId, ...(kind === 'pair' && { limit: 0 }) });
      const wantsPairs = kind !== 'conflict' && filter.status === 'open';
      const { pairs, total } = await listWaitingPairs(store, { ...filter, userId, ...(!wantsPairs && { limit: 0 }) });
      return { success: true, ...conflicts, pairs, total_pairs: total };
    });
  }

  resolve(caller: Caller, { conflict_id, resolution }: Requests['resolve']) {
    return this.as(caller, async (context) => ({
      success: true,
      ...(await resolve(context, await findQuestion(context, conflict_id), resolution, { signal: this.stop.signal })),
    }));
  }

  async restore(caller: Caller, { memory_id }: Requests['restore']) {
    const { changed, run_id } = await this.as(caller, (context) => restore(context, [memory_id]));
    if (changed.length === 0) throw new NotFoundError('That memory is live, so there is nothing to restore.');
    return { success: true, message: 'The memory is restored.', memory_id: changed[0], run_id };
  }

  async undo(caller: Caller, { run_id, retry }: Requests['undo']) {
    const undone = await this.as(caller, (context) => undoRun(context, run_id, retry ?? false));
    return { success: undone.skipped.length + undone.no_longer_in_journal === 0, ...undone };
  }

  /** Marks a call as one that `drain` waits for. */
  track<T>(call: Promise<T>): Promise<T> {
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }

  /** Lets the runs and calls in progress end. Any still going `graceMs` after `stopping` settles is interrupted. */
  async drain(stopping: Promise<unknown>, graceMs: number): Promise<void> {
    const reason = new CemsError('cems is shutting down. Every change so far is whole; ask again.', EXIT.terminated);
    stopping.then(() => sleep(graceMs, undefined, { ref: false })).then(() => this.stop.abort(reason));
    const pending = () => [...this.calls, ...this.runs.all.map(({ report }) => report)];
    do await Promise.allSettled(pending()).then(() => sleep(0));
    while (pending().length > 0);
  }

  private as<T>({ user }: Caller, work: (context: Context) => Promise<T>): Promise<T> {
    return this.track(
      this.shared.use((store) => workOn({ settings: this.settings, store, userId: user?.id }, work, this.log)),
    );
  }
}
