import { realpathSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../errors.ts';
import { JOBS } from '../../jobs/catalog.ts';
import { timetable } from '../../rules/timetable.ts';
import { crontab } from '../../schedule/crontab.ts';
import { assertServiceReplaceable } from '../../schedule/existing-service.ts';
import { invocationOf, unseenByScheduler } from '../../schedule/invocation.ts';
import { getServiceFileName, systemdUnits } from '../../schedule/systemd-units.ts';
import type { Result, Session } from '../execute.ts';
import { safeLine } from '../render/safe-text.ts';

interface Options {
  scheduler: 'cron' | 'systemd';
  out?: string;
  name?: string;
  user?: boolean;
  runAs?: string;
}

export default async function schedule(options: Options, { settings }: Session): Promise<Result> {
  const { scheduler, out, name: scheduleName, user, runAs } = options;
  const invocation = invocationOf(settings, process.execPath, realpathSync(process.argv[1]!));
  const slots = timetable(JOBS, settings);
  const unseen = unseenByScheduler(settings);
  const file = settings.file ?? '~/.config/cems/env, and generate the schedule again';
  const warning = `Scheduled jobs will not see ${unseen.join(', ')}, set only in this shell. Put them in ${file}.`;
  const problems = unseen.length > 0 ? [warning] : [];

  if (scheduler === 'cron') {
    if (out || scheduleName || user || runAs)
      throw new UsageError('--out, --name, --user and --run-as are for "cems schedule systemd".');
    const lines = crontab(slots, invocation);
    return { data: { crontab: lines, problems }, text: () => lines.trimEnd(), problems };
  }

  const account = user ? undefined : (runAs ?? userInfo().username);
  const units = systemdUnits(slots, invocation, settings, account, scheduleName);
  const files = Object.entries(units);
  const listing = files.map(([name, unit]) => `# ${name}\n${unit}`).join('\n');
  if (!out) return { data: { units, problems }, text: () => listing.trimEnd(), problems };

  try {
    assertServiceReplaceable(join(out, getServiceFileName(scheduleName)), invocation, settings);
    await mkdir(out, { recursive: true });
    for (const [name, unit] of files) await writeFile(join(out, name), unit);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `Cannot write to ${out}: ${messageOf(error)}. Use sudo, or --user with ~/.config/systemd/user.`,
    );
  }
  const systemctl = user ? 'systemctl --user' : 'systemctl';
  const timers = Object.keys(units).filter((name) => name.endsWith('.timer'));
  const text = `Wrote ${files.length} units to ${safeLine(out)}. Start them with:\n  ${systemctl} daemon-reload\n  ${systemctl} enable --now ${timers.join(' ')}`;
  return { data: { units, out, problems }, text: () => text, problems };
}
