import { counted, number } from '../../counted.ts';
import type { Status } from '../../health/status.ts';
import { blocks, type Fact, facts, paint, table } from './layout.ts';
import { renderOutcome } from './outcome.ts';
import { safeLine } from './safe-text.ts';
import { duration, localDay, localTime } from './values.ts';

const LEVELS = '▁▂▃▄▅▆▇█';

function sparkline(values: number[]): string {
  const highest = Math.max(1, ...values);
  return values.map((value) => LEVELS[Math.ceil((value / highest) * (LEVELS.length - 1))]).join('');
}

export function renderStatus({
  jobs,
  memories,
  open_conflicts,
  waiting,
  vectors,
  distrusted,
  ...status
}: Status): string {
  const rows = jobs.map(({ job, last_run: last, next_run, overdue }) => [
    job,
    last ? localTime(last.started_at).slice(5) : 'never',
    last ? renderOutcome(last.status) : '',
    last ? duration(last.duration_seconds) : '',
    last ? number(last.changes) : '',
    `${localTime(next_run).slice(5)}${overdue ? paint.red(' overdue') : ''}`,
  ]);
  const ran = jobs.filter(({ recent_changes }) => recent_changes.length > 1);
  const trends = ran.map(({ job, recent_changes }) => `${sparkline(recent_changes)} ${job}`);
  const problems = jobs.flatMap(
    ({ job, last_run }) => last_run?.problems.slice(0, 1).map((problem) => `${job}: ${problem}`) ?? [],
  );
  const about = memories.estimated ? 'about ' : '';
  const model = vectors.model ?? 'model not yet known';
  const optional = (label: string, lines: string[]): Fact[] => (lines.length > 0 ? [[label, lines.join('\n')]] : []);
  return blocks(
    table(['Job', 'Last run', 'Outcome', 'Took', 'Changes', 'Next run'], rows),
    facts([
      ['Memories', `${about}${number(memories.live)} live, ${number(memories.retired)} retired`],
      ['Conflicts', `${about}${number(open_conflicts)} open`],
      [
        'Waiting',
        `${counted(waiting.memories, 'memory')} left over, ${about}${counted(waiting.pairs, 'pair')} for a model or review, ${number(waiting.parked_pairs)} parked`,
      ],
      ['Vectors', safeLine(`${model}, ${vectors.dimensions ?? 'any number of'} dimensions`)],
      ...optional('Changes', trends),
      ...optional(
        'Distrusted',
        distrusted
          .slice(0, 5)
          .map(({ model, user, since }) => safeLine(`${model} for ${user}: failed its decoys on ${localDay(since!)}`)),
      ),
      ...optional('Problems', problems.map(safeLine)),
      ['Store', safeLine(status.store)],
      ['Times', status.time_zone],
    ]),
  );
}
