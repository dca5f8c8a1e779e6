import { EXIT } from '../errors.ts';
import { addUsage, noUsage, type Usage } from '../models/budget.ts';
import { describeProvider, LOCAL_MODEL } from '../settings/providers.ts';
import type { FileDiff } from '../store/db/mirror.ts';
import type { Context } from '../store/db/store.ts';
import type { RunStatus } from '../store/ledger/runs.ts';
import type { Request } from './request.ts';
import { gravest, type Tally } from './tally.ts';

export type JobReport = ReturnType<typeof jobReport>;
export type Report = ReturnType<typeof runReport>;

const STATUS_BY_EXIT_CODE: Record<number, RunStatus> = {
  [EXIT.done]: 'success',
  [EXIT.workLeft]: 'incomplete',
  [EXIT.locked]: 'locked',
  [EXIT.interrupted]: 'interrupted',
  [EXIT.terminated]: 'interrupted',
};

export const jobReport = (job: string, tally: Tally, usage: Usage, seconds: number) => ({
  job,
  status: STATUS_BY_EXIT_CODE[tally.exitCode] ?? 'failed',
  exitCode: tally.exitCode,
  seconds,
  results: { ...tally.results, next_offset: tally.nextOffset } as Record<string, number | null>,
  usage,
  headline: tally.counters,
  notes: tally.notes,
  problems: [...tally.problems],
  changes: tally.changes,
  refusals: tally.refusals,
  nearest: tally.nearest,
});

/** The document that `--json`, HTTP and MCP all give. */
export function runReport(
  { settings, store }: Context,
  request: Request,
  runId: string,
  jobs: JobReport[],
  diffs?: FileDiff[],
) {
  const exitCode = gravest(jobs.map((job) => job.exitCode));
  const failed = jobs.filter(({ problems }) => problems.length > 0);
  const problems = [...new Set(failed.flatMap((job) => job.problems))];
  const all = request.job === 'all';
  return {
    success: exitCode === EXIT.done,
    job_type: request.job,
    run_id: runId,
    dry_run: request.dryRun ?? false,
    results: all ? Object.fromEntries(jobs.map(({ job, results }) => [job, results])) : (jobs[0]?.results ?? {}),
    usage: jobs.reduce((total, { usage }) => addUsage(total, usage), noUsage()),
    notes: jobs.flatMap(({ job, notes }) => notes.map((note) => (all ? `${job}: ${note}` : note))),
    problems,
    error: problems[0],
    errors: all ? Object.fromEntries(failed.map(({ job, problems }) => [job, problems.join(' ')])) : undefined,
    plan: request.dryRun ? jobs.flatMap(({ changes }) => changes) : undefined,
    diffs,
    refused: request.dryRun ? jobs.flatMap(({ refusals }) => refusals) : undefined,
    nearest_neighbours: request.dryRun ? jobs.find(({ job }) => job === 'consolidation')?.nearest : undefined,
    exit_code: exitCode,
    store: store.name,
    settings_file: settings.file ?? null,
    provider: {
      chat: settings.chat ? describeProvider(settings.chat) : null,
      check: settings.check && describeProvider(settings.check),
      embedding: settings.embedding
        ? describeProvider(settings.embedding)
        : settings.CEMS_EMBEDDING_MODEL === LOCAL_MODEL
          ? 'the local embedder'
          : null,
    },
  };
}
