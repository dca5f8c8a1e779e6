import { cronPattern, type Slot } from '../rules/timetable.ts';
import { shellWord } from '../shell-word.ts';
import { type Invocation, jobArguments } from './invocation.ts';

/** cron ends a command at `%` even inside quotes. */
const quoted = (word: string) => shellWord(word).replaceAll('%', '\\%');

export function crontab(slots: Slot[], invocation: Invocation): string {
  const { node, cems } = invocation;
  const environment = invocation.environment.map(([name, value]) => `${name}=${quoted(value)}`);
  const lines = slots.flatMap((slot) => [
    `# cems: ${slot.name}`,
    [cronPattern(slot), ...environment, ...[node, cems, ...jobArguments(invocation, slot.job)].map(quoted)].join(' '),
  ]);
  return `${lines.join('\n')}\n`;
}
