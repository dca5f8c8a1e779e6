import { Cron } from 'croner';
import type { SettingValues } from '../settings/schema.ts';
import { whyTakesNoNew } from '../settings/source.ts';

/** How often a job runs. The settings say on which day and at which hour. */
export interface Schedule {
  /** What `--job` takes. */
  job: string;
  /** What `cems status` calls it, for scripts and for people. */
  id: string;
  name: string;
  every: 'night' | 'week' | 'month';
  minute?: number;
  /**
   * The other jobs do not need it. `status` expects it only once it has run. Among all jobs it gets at most half of the
   * budget, and what that leaves is no failure.
   */
  optional?: boolean;
  /** It writes new memories, which not every source can take. */
  creates?: boolean;
  /** It acts on memories for their age. */
  ages?: boolean;
}

/** Why a job cannot run on the configured source, if so. */
export const whyNotOnSource = ({ creates }: Schedule, { CEMS_SOURCE: source }: SettingValues): string | undefined =>
  creates && source ? whyTakesNoNew(source) : undefined;

export const whyOff = ({ ages }: Schedule, { CEMS_SOURCE: source, CEMS_STALE_DAYS: days }: SettingValues) =>
  ages && source && days === null
    ? 'the source does not record when a memory is read, so nothing is summarized or pruned unless CEMS_STALE_DAYS is set'
    : undefined;

export type Slot = ReturnType<typeof timetable>[number];

/** When each job is meant to run, in the host's time zone. cems runs no scheduler: cron or systemd follows this. */
export function timetable(schedules: Schedule[], values: SettingValues) {
  const times: Record<Schedule['every'], { hour: number; weekday?: number; monthDay?: number }> = {
    night: { hour: values.CEMS_NIGHTLY_HOUR },
    week: { hour: values.CEMS_WEEKLY_HOUR, weekday: values.CEMS_WEEKLY_DAY },
    month: { hour: values.CEMS_MONTHLY_HOUR, monthDay: values.CEMS_MONTHLY_DAY },
  };
  return schedules
    .filter((schedule) => !whyNotOnSource(schedule, values))
    .map(({ job, id, name, every, minute = 0, optional = false }) => ({
      job,
      id,
      name,
      minute,
      optional,
      ...times[every],
    }));
}

export const cronPattern = ({ minute, hour, monthDay, weekday }: Slot): string =>
  `${minute} ${hour} ${monthDay ?? '*'} * ${weekday ?? '*'}`;

/** As systemd reckons it: a time that a change of the clocks skips does not come that day. */
export function nextRun(slot: Slot, after: Date): Date {
  const isOnTime = (date: Date) => date.getHours() === slot.hour && date.getMinutes() === slot.minute;
  // Keeping the present offset finds a time that is still ahead within a repeated hour.
  const unshifted = new Cron(cronPattern(slot), { utcOffset: -after.getTimezoneOffset() }).nextRun(after)!;
  if (isOnTime(unshifted)) return unshifted;
  const next = new Cron(cronPattern(slot)).nextRun(after)!;
  return isOnTime(next) ? next : nextRun(slot, next);
}
