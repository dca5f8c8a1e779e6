import { counted, number } from '../../counted.ts';
import { addUsage, noUsage } from '../../models/budget.ts';
import type { PastChange } from '../../review/describe-changes.ts';
import type { ShownRun } from '../../review/show-run.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { commandLine } from './command-line.ts';
import { blocks, clip, clipTogether, type Fact, facts, paint, paintBySign, wrap } from './layout.ts';
import { renderJobHeading, renderUsage } from './outcome.ts';
import { safeLine } from './safe-text.ts';
import { localTime } from './values.ts';

const SCREEN_LINES = 23;

/** One screen: what went wrong, what most deserves a look, the counts and the cost. */
export function renderDigest({ run_id, jobs, digest, change_count: count }: ShownRun, settings: Settings): string {
  const { kinds, undone, riskiest, open_conflicts: open, same_night: others } = digest;
  const troubled = jobs.filter(({ status }) => status !== 'success');
  const names = jobs.length > 1 ? `${jobs.length} jobs` : jobs[0]!.job;
  const head = [
    `${paint.bold(`Run ${shortId(run_id)}`)}, ${localTime(jobs[0]!.started_at)}: ${names}, ${counted(count, 'change')}`,
    ...(jobs.length > 1 ? troubled : jobs).map((job) =>
      renderJobHeading(job.job, job.dry_run, job.status, job.duration_seconds),
    ),
    ...[...new Set(jobs.flatMap(({ problems }) => problems))]
      .slice(0, 2)
      .map((problem) => paint.red(clip(`  ${safeLine(problem)}`))),
  ].join('\n');
  const optional = (label: string, value: unknown): Fact[] => (value ? [[label, String(value)]] : []);
  const foot = facts([
    ...optional(
      'Changes',
      kinds.map((kind) => `${number(kind.count)} ${kind.label}`).join(', ') +
        (undone ? `; ${number(undone)} undone` : ''),
    ),
    ['Cost', renderUsage(jobs.reduce((total, { usage }) => addUsage(total, usage), noUsage()))],
    ...optional(
      'Before',
      others
        .slice(0, 3)
        .map(
          ({ id, job, changes, status }) =>
            `${shortId(id)} ${job}: ${counted(changes, 'change')}${status === 'success' ? '' : `, ${status}`}`,
        )
        .join('\n'),
    ),
    ...optional('Decide', open && `${commandLine('review', settings)} (${counted(open, 'open conflict')})`),
    ...optional('See all', count && commandLine(`runs ${shortId(run_id)} --verbose`, settings)),
    ...optional('Undo one', riskiest[0] && `${commandLine(`undo ${shortId(riskiest[0].id)}`, settings)}`),
  ]);
  const screen = (shown: PastChange[]) =>
    blocks(
      head,
      shown.length > 0 && [wrap(paint.bold('Most worth a look')), ...shown.map(renderBriefly)].join('\n'),
      foot,
    );
  let shown = riskiest;
  while (shown.length > 1 && screen(shown).split('\n').length > SCREEN_LINES) shown = shown.slice(0, -1);
  return screen(shown);
}

/** At most four lines: what went, and what stands in its place. */
function renderBriefly({ id, kind, score, reason, memories }: PastChange): string {
  const lost = memories.filter(({ action, new_content }) => action === 'retire' || new_content !== undefined);
  const results = memories.filter(
    ({ action }) => action !== 'retire' && (action !== 'keep' || kind === 'conflict' || kind === 'resolve'),
  );
  const lines = clipTogether([
    ...lost.slice(0, 2).map(({ content }): Fact => ['  - ', safeLine(content)]),
    ...results
      .slice(0, lost.length > 0 ? 1 : 2)
      .map(
        ({ action, content, new_content }): Fact => [
          action === 'create' || new_content ? '  + ' : '    ',
          safeLine(new_content ?? content),
        ],
      ),
  ]).map((line) => paintBySign(line, line[2]));
  return [
    clip(`${shortId(id)} ${kind}${score === null ? '' : ` ${score.toFixed(3)}`}  ${safeLine(reason)}`),
    ...lines,
  ].join('\n');
}
