import { UsageError } from '../errors.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { SettingName } from '../settings/schema.ts';
import { spelt } from '../settings/source.ts';

/** How a scheduler, which has no shell profile and no working folder, starts cems. It contains no secret. */
export interface Invocation {
  node: string;
  cems: string;
  settingsFile: string | undefined;
  /** Which store it is, where no settings file says so. */
  source: string | undefined;
  environment: [name: SettingName, value: string][];
}

const NOT_READ_BY_JOBS = /^CEMS_(DATA_DIR|SOURCE|API_KEY|NIGHTLY_|WEEKLY_|MONTHLY_)/;

export function invocationOf(settings: Settings, node: string, cems: string): Invocation {
  const unlessInFile = (setting: SettingName, value: string | undefined) =>
    settings.given.some(({ name, source }) => name === setting && source === 'file') ? undefined : value;
  const source = unlessInFile('CEMS_SOURCE', settings.CEMS_SOURCE && spelt(settings.CEMS_SOURCE));
  const variables = [
    ['CEMS_DATA_DIR', settings.CEMS_DATABASE_URL ? undefined : settings.CEMS_DATA_DIR],
    ['CEMS_SOURCE_OWNER', settings.CEMS_SOURCE_OWNER],
  ] as const;
  const environment = variables.flatMap(([name, value]): Invocation['environment'] =>
    unlessInFile(name, value) ? [[name, value!]] : [],
  );
  for (const path of [
    node,
    cems,
    settings.file,
    settings.CEMS_DATA_DIR,
    settings.CEMS_METRICS_FILE,
    source,
    settings.CEMS_SOURCE_OWNER,
  ]) {
    if (/[\p{Cc}\\]/u.test(path ?? '')) {
      throw new UsageError(
        `The path ${JSON.stringify(path)} has a backslash or control character, which schedulers misread. Rename it.`,
      );
    }
  }
  return { node, cems, settingsFile: settings.file, source, environment };
}

export const jobArguments = ({ settingsFile, source }: Invocation, job: string): string[] => [
  ...['maintenance', '--job', job, '--quiet'],
  ...(settingsFile ? ['--config', settingsFile] : []),
  ...(source ? ['--source', source] : []),
];

/** Settings that this shell has and a scheduled job would lack. */
export const unseenByScheduler = ({ given }: Settings): SettingName[] =>
  given.filter(({ name, source }) => source === 'environment' && !NOT_READ_BY_JOBS.test(name)).map(({ name }) => name);
