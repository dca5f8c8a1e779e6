import { randomUUID } from 'node:crypto';
import { maintain } from '../engine/maintain.ts';
import type { Report } from '../engine/report.ts';
import type { Request } from '../engine/request.ts';
import type { SharedStore } from '../engine/shared-store.ts';
import { JOBS } from '../jobs/catalog.ts';
import type { Settings } from '../settings/load-settings.ts';

interface BackgroundRun {
  runId: string;
  /** Settles once the run is in the run table, or has failed to get there. */
  started: Promise<unknown>;
  report: Promise<Report>;
}

/** Runs that a long-lived process has started for others. They go on whether or not anybody waits for them. */
export class BackgroundRuns {
  private readonly running = new Map<string, BackgroundRun>();

  constructor(
    private readonly settings: Settings,
    private readonly shared: SharedStore,
    private readonly signal: AbortSignal,
  ) {}

  get all(): BackgroundRun[] {
    return [...this.running.values()];
  }

  /** Joins the run that is already at work on the same request, if there is one. */
  start(request: Request): BackgroundRun {
    const key = JSON.stringify(request);
    const run = this.running.get(key) ?? this.launch(request, () => this.running.delete(key));
    this.running.set(key, run);
    return run;
  }

  private launch(request: Request, onEnd: () => void): BackgroundRun {
    const { settings } = this;
    const runId = randomUUID();
    const { promise: begun, resolve: onJobStart } = Promise.withResolvers();
    const report = this.shared
      .use((store) => maintain({ settings, store }, JOBS, request, { runId, signal: this.signal, onJobStart }))
      .finally(onEnd);
    const started = Promise.race([begun, report]);
    started.catch(() => {});
    return { runId, started, report };
  }
}
