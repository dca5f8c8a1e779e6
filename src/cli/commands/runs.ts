import { counted } from '../../counted.ts';
import { JOB_NAMES } from '../../jobs/catalog.ts';
import { showRun } from '../../review/show-run.ts';
import { listRunsInBrief } from '../../store/ledger/runs.ts';
import type { GlobalOptions, Result, Session } from '../execute.ts';
import { renderDigest } from '../render/digest.ts';
import { blocks, wrap } from '../render/layout.ts';
import { renderPastChange, renderRun, renderRuns } from '../render/runs.ts';

type Options = { run?: string; limit?: number; job?: string; since?: Date } & GlobalOptions;

const USUAL_LIMIT = 50;

export default async function runs(options: Options, { withContext, settings }: Session): Promise<Result> {
  const { run, job, since, limit = USUAL_LIMIT, verbose } = options;
  if (run === undefined) {
    const found = await withContext(({ store }) => listRunsInBrief(store, JOB_NAMES, { job, since, limit }));
    return { data: { runs: found }, text: () => renderRuns(found) };
  }
  const data = await withContext((context) => showRun(context, run, JOB_NAMES, { job, since, limit }));
  const more =
    data.change_count > data.changes.length && data.changes.length === limit
      ? ` Raise --limit to see more than the first ${limit}.`
      : '';
  const whole = () => [
    ...data.jobs.map(renderRun),
    ...data.changes.map(renderPastChange),
    wrap(`${counted(data.change_count, 'change')}.${more}`),
  ];
  return { data, text: () => blocks(renderDigest(data, settings), ...(verbose || options.limit ? whole() : [])) };
}
