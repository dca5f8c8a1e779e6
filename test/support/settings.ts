import { loadSettings } from '../../src/settings/load-settings.ts';
import { WIDTH } from './vectors.ts';

export const EMBEDDING_MODEL = 'text-embedding-3-small';

export const providerEnv = (provider) => ({ OPENAI_BASE_URL: provider.url, CEMS_EMBEDDING_DIMENSION: `${WIDTH}` });

/** Settings from these variables alone: neither the developer's environment nor their files leak in. */
export const settingsFrom = (env) => loadSettings({ env, configFile: '/dev/null' });
