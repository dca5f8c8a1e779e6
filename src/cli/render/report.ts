import { sum } from '../../collections.ts';
import type { JobReport, Report } from '../../engine/report.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { renderChange, renderRefusal } from './changes.ts';
import { commandLine } from './command-line.ts';
import { renderHistogram } from './histogram.ts';
import { blocks, type Fact, facts, hang, paintBySign } from './layout.ts';
import { renderJobHeading, renderUsage, resultFact } from './outcome.ts';
import { safeLine, safeLines } from './safe-text.ts';

interface Shown {
  settings: Settings;
  verbose?: boolean;
  hard?: boolean;
}

export function renderReport(report: Report, jobs: JobReport[], { settings, verbose, hard }: Shown): string {
  const changes = jobs.flatMap((job) => job.changes);
  const nearest = report.nearest_neighbours ?? {};
  const providers = Object.values(report.provider).filter(Boolean).join('; ');
  const next: Fact[] = [];
  if (report.dry_run) next.push(['Dry run', 'no memory was changed']);
  else if (changes.length > 0 && !hard) next.push(['Undo', commandLine(`undo ${shortId(report.run_id)}`, settings)]);
  return blocks(
    ...((report.dry_run && !report.diffs) || verbose
      ? [...changes.map(renderChange), ...jobs.flatMap(({ refusals }) => refusals).map(renderRefusal)]
      : []),
    ...(report.diffs ?? []).map(({ diff }) => renderDiff(diff)),
    !report.diffs && sum(Object.values(nearest)) > 0 && renderHistogram(nearest, settings),
    ...jobs.map((job) => renderJob(job, report.dry_run)),
    facts([
      ['Store', safeLine(report.store)],
      ['Settings', safeLine(report.settings_file ?? 'no file')],
      [
        'Provider',
        safeLine(
          providers || (settings.CEMS_SOURCE ? 'none' : 'none; stores that cems created use the built-in embedder'),
        ),
      ],
      ['Usage', renderUsage(report.usage)],
      ...next,
    ]),
  );
}

function renderJob({ job, status, seconds, results, headline, notes }: JobReport, dryRun: boolean): string {
  const shown = [...headline, ...(results.next_offset === null ? [] : ['next_offset'])];
  const counts = shown.map((name) => resultFact(name, results[name] ?? 0));
  return [
    renderJobHeading(job, dryRun, status, seconds),
    facts(counts, '  '),
    ...notes.map((note) => hang('  - ', safeLine(note))),
  ].join('\n');
}

/** Tabs, line endings and a byte order mark stay, so that `patch` accepts the diff. */
function renderDiff(diff: string): string {
  const safe = (line: string) => {
    const [, prefix, text, ending] = /^([-+ ]\uFEFF|)(.*?)(\r?)$/s.exec(line)!;
    return prefix + text!.split('\t').map(safeLines).join('\t') + ending;
  };
  return diff
    .slice(0, -1)
    .split('\n')
    .map((line) => paintBySign(safe(line)))
    .join('\n');
}
