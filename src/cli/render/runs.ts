import { number } from '../../counted.ts';
import type { PastChange } from '../../review/describe-changes.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Refused } from '../../store/ledger/refusals.ts';
import type { RunRecord } from '../../store/ledger/runs.ts';
import { renderChange, renderRefusal } from './changes.ts';
import { blocks, type Fact, facts, paint, table, wrap } from './layout.ts';
import { renderJobHeading, renderOutcome, renderUsage, resultFact } from './outcome.ts';
import { safeLine } from './safe-text.ts';
import { duration, localTime } from './values.ts';

export function renderRuns(runs: (RunRecord & { left_out: number })[]): string {
  if (runs.length === 0) return 'No runs yet.';
  const rows = runs.map((run) => [
    shortId(run.id),
    localTime(run.started_at),
    run.partial ? `${run.job} (part)` : run.job,
    renderOutcome(run.status),
    duration(run.duration_seconds),
    run.dry_run ? 'dry run' : number(run.changes),
  ]);
  const all = rows.flatMap((row, index) => {
    const more = runs[index]!.left_out;
    return more > 0 ? [row, ['', `… ${number(more)} more`, 'by hand', '', '', '']] : [row];
  });
  const hint =
    runs.some(({ left_out }) => left_out > 0) && wrap('--job resolve, or any other name, lists all runs of that kind.');
  return blocks(table(['Run', 'Started', 'Job', 'Outcome', 'Took', 'Changes'], all), hint);
}

export function renderRun(run: RunRecord): string {
  const rows: Fact[] = [
    ['started', localTime(run.started_at)],
    ['for', safeLine(run.user ?? 'every user')],
    ...Object.entries(run.results).flatMap(([name, count]) => (count ? [resultFact(name, count)] : [])),
    ['usage', renderUsage(run.usage)],
    ...run.problems.map((problem): Fact => ['problem', safeLine(problem)]),
  ];
  return `${renderJobHeading(run.job, run.dry_run, run.status, run.duration_seconds)}\n${facts(rows, '  ')}`;
}

export function renderPastChange(change: PastChange): string {
  const undone = change.undone_at ? `, undone ${localTime(change.undone_at)}` : '';
  return `${wrap(paint.dim(`${localTime(change.at)}, ${change.job} run ${shortId(change.run_id)}, change ${shortId(change.id)}${undone}`))}\n${renderChange(change)}`;
}

export const renderPastRefusal = (refused: Refused & { at: Date }): string =>
  `${paint.dim(`${localTime(refused.at)}, ${refused.job}`)}\n${renderRefusal(refused)}`;
