import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { UsageError } from '../errors.ts';
import { meantBy } from './misspelt.ts';
import { LOCAL_MODEL, type Providers, resolveProviders } from './providers.ts';
import { SETTING_NAMES, type SettingName, type SettingValues, settingsSchema } from './schema.ts';
import { isServerOnlySetting } from './server-settings.ts';
import { findSettingsFile } from './settings-file.ts';
import { namesPath } from './source.ts';

export interface Settings extends SettingValues, Providers {
  CEMS_DATA_DIR: string;
  CEMS_MODEL_DIR: string;
  CEMS_ARCHIVE_DAYS: number | null;
  file: string | undefined;
  /** CEMS_ names in the file that neither cems nor a CEMS server reads. */
  unknownNames: string[];
  /** What was set, as it was typed, and where. */
  given: { name: SettingName; text: string; source: 'option' | 'environment' | 'file' }[];
}

/** Unless it is set, archiving never comes before pruning, and is off when that is. */
const ARCHIVE_DAYS = 180;

interface Sources {
  env?: NodeJS.ProcessEnv;
  configFile?: string;
  /** From `--source`. */
  source?: string;
}

export function loadSettings({ env: shell = process.env, configFile, source }: Sources = {}): Settings {
  const env = source ? { ...shell, CEMS_SOURCE: source } : shell;
  const originOf = (name: string) =>
    source && name === 'CEMS_SOURCE' ? 'option' : env[name] === undefined ? 'file' : 'environment';
  const home = env.HOME || homedir();
  const file = findSettingsFile(configFile, env.XDG_CONFIG_HOME || join(home, '.config'));
  const given = SETTING_NAMES.flatMap((name): Settings['given'] => {
    const text = (env[name] ?? file?.values[name])?.trim();
    return text ? [{ name, text, source: originOf(name) }] : [];
  });

  const parsed = settingsSchema.safeParse(Object.fromEntries(given.map(({ name, text }) => [name, text])));
  const at = (name: string) =>
    originOf(name) === 'option'
      ? '--source'
      : `${name} (in ${env[name] === undefined ? file?.path : 'the environment'})`;
  const problems = [
    ...Object.entries({ ...file?.values, ...env }).flatMap(([name, text]) =>
      text && meantBy(name) ? `${at(name)} is not a setting; rename it ${meantBy(name)}, or remove it` : [],
    ),
    ...(parsed.success
      ? contradictions(parsed.data)
      : parsed.error.issues.map(({ path: [name], message }) => `${at(String(name))} ${message}`)),
  ];
  if (!parsed.success || problems.length > 0) throw new UsageError(`Fix these settings:\n  ${problems.join('\n  ')}`);

  // A path in a file is relative to that file, so that cron and a shell mean the same file.
  const pathOf = (name: SettingName, written: string | undefined) => {
    const path = written?.replace(/^~(?=\/|$)/, home);
    return path && resolve(file && env[name] === undefined ? dirname(file.path) : '.', path);
  };
  const { CEMS_DATA_DIR: dataDir, CEMS_METRICS_FILE: metrics, CEMS_SOURCE: named } = parsed.data;
  const isGiven = (setting: SettingName) => given.some(({ name }) => name === setting);
  // No source records when a memory is read, so there nothing ages unless that is asked for.
  const ages = !named || isGiven('CEMS_STALE_DAYS');
  const { CEMS_STALE_DAYS: stale, CEMS_ARCHIVE_DAYS: archive = stale && Math.max(ARCHIVE_DAYS, stale) } = parsed.data;
  return {
    ...parsed.data,
    ...(!isGiven('CEMS_DEDUP_AUTOMERGE_THRESHOLD') && thresholdForLocal(parsed.data)),
    CEMS_STALE_DAYS: ages ? stale : null,
    CEMS_ARCHIVE_DAYS: ages ? archive : null,
    CEMS_SOURCE: named && namesPath(named) ? { ...named, name: pathOf('CEMS_SOURCE', named.name) } : named,
    ...resolveProviders(parsed.data),
    CEMS_DATA_DIR: pathOf('CEMS_DATA_DIR', dataDir) ?? join(env.XDG_DATA_HOME || join(home, '.local', 'share'), 'cems'),
    CEMS_MODEL_DIR:
      pathOf('CEMS_MODEL_DIR', parsed.data.CEMS_MODEL_DIR) ??
      join(env.XDG_CACHE_HOME || join(home, '.cache'), 'cems', 'local'),
    CEMS_METRICS_FILE: pathOf('CEMS_METRICS_FILE', metrics),
    file: file?.path,
    given,
    unknownNames: Object.keys(file?.values ?? {}).filter(
      (name) => name.startsWith('CEMS_') && !(name in settingsSchema.shape) && !isServerOnlySetting(name),
    ),
  };
}

function contradictions(values: SettingValues): string[] {
  return values.CEMS_DEDUP_LLM_THRESHOLD > values.CEMS_DEDUP_AUTOMERGE_THRESHOLD
    ? ['CEMS_DEDUP_LLM_THRESHOLD must not be above CEMS_DEDUP_AUTOMERGE_THRESHOLD']
    : [];
}

/** To the local embedder, a full stop or a pair of backticks can cost a short text 0.15. The wording must still be the same. */
function thresholdForLocal({
  CEMS_EMBEDDING_MODEL: model,
  CEMS_DEDUP_AUTOMERGE: mode,
  CEMS_DEDUP_LLM_THRESHOLD: low,
}: SettingValues) {
  return model === LOCAL_MODEL && mode === 'wording' && { CEMS_DEDUP_AUTOMERGE_THRESHOLD: low };
}
