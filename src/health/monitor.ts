import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { isAskedFor, isPartial, type Request } from '../engine/request.ts';
import { exitCodeOf, messageOf } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import { ping } from './healthcheck.ts';
import { type JobEnding, writeMetrics } from './metrics-file.ts';

/** Tells the health check and the metrics file how each job of a run goes. Neither can fail a job. */
export class Monitor {
  readonly runId = randomUUID();
  private readonly unfinished: Set<string>;
  private readonly startedAt = Date.now();
  private reports: Promise<void> = Promise.resolve();

  constructor(
    private readonly settings: Settings,
    jobs: string[],
    request: Request,
    private readonly warn: (text: string) => void,
  ) {
    // A dry or partial run says nothing about whether the schedule works.
    this.unfinished = new Set(
      request.dryRun || isPartial(request) ? [] : jobs.filter((job) => isAskedFor(request, job)),
    );
  }

  started(job: string): void {
    if (this.unfinished.has(job)) this.ping(job, 'start');
  }

  ended(ending: JobEnding): void {
    if (!this.unfinished.delete(ending.job)) return;
    const path = this.settings.CEMS_METRICS_FILE;
    if (path) this.report(() => writeUnderLock(path, ending));
    this.ping(ending.job, ending.exitCode);
  }

  /** For a run that could not start, as when the database is down. */
  failed(error: unknown): void {
    for (const job of this.unfinished)
      this.ended({ job, exitCode: exitCodeOf(error), seconds: (Date.now() - this.startedAt) / 1000 });
  }

  flushed(): Promise<void> {
    return this.reports;
  }

  private ping(job: string, event: 'start' | number): void {
    const url = this.settings.CEMS_HEALTHCHECK_URL;
    if (url) this.report(() => ping(url, job, event, this.runId));
  }

  /** In order, and beside the job rather than in its way. */
  private report(send: () => Promise<void>): void {
    this.reports = this.reports.then(send).catch((error) => this.warn(messageOf(error)));
  }
}

/** Jobs that end together, as missed timers do after a boot, must not overwrite each other's samples. */
async function writeUnderLock(path: string, ending: JobEnding): Promise<void> {
  const lock = `${path}.lock`;
  // If the folder is at fault, the write says so.
  const unlock = await import('../file-lock.ts')
    .then(({ lockFile }) => lockFile(lock, Date.now() + 5000))
    .catch(() => {});
  try {
    writeMetrics(path, ending);
  } finally {
    if (unlock) rmSync(lock, { force: true });
    unlock?.();
  }
}
