import { maintain, type Watcher } from '../../engine/maintain.ts';
import type { JobReport } from '../../engine/report.ts';
import { DEFAULT_WAIT_SECONDS, type Request } from '../../engine/request.ts';
import { Monitor } from '../../health/monitor.ts';
import { JOB_NAMES, JOBS } from '../../jobs/catalog.ts';
import type { GlobalOptions, Result, Session } from '../execute.ts';
import { renderReport } from '../render/report.ts';

type Options = Request & { wait?: number } & GlobalOptions;

export default async function maintenance(options: Options, session: Session): Promise<Result> {
  const { settings, signal, progress, withContext } = session;
  const {
    json: _,
    quiet: __,
    config: ___,
    source: ____,
    verbose,
    wait: waitSeconds = DEFAULT_WAIT_SECONDS,
    ...request
  } = options;
  const jobs: JobReport[] = [];
  const monitor = new Monitor(settings, JOB_NAMES, request, progress.notice);
  const watcher: Watcher = {
    runId: monitor.runId,
    signal,
    onProgress: progress.show,
    onNotice: progress.notice,
    onJobStart: (job) => monitor.started(job),
    onJobEnd(job) {
      jobs.push(job);
      monitor.ended(job);
    },
  };
  try {
    const report = await withContext((context) => maintain(context, JOBS, { ...request, waitSeconds }, watcher), {
      waitSeconds,
      allowsMissingSource: true,
    });
    const text = () => renderReport(report, jobs, { settings, verbose, hard: request.hard });
    return { data: report, text, problems: report.problems, exitCode: report.exit_code };
  } catch (error) {
    monitor.failed(error);
    throw error;
  } finally {
    await monitor.flushed();
  }
}
