import type { OpenAI } from 'openai';
import type { Settings } from '../settings/load-settings.ts';
import type { Provider } from '../settings/providers.ts';
import { fetchFor } from './transport.ts';

export async function connect({ baseUrl, key }: Provider, settings: Settings): Promise<OpenAI> {
  const { OpenAI } = await import('openai');
  const seconds = settings.CEMS_LLM_TIMEOUT_SECONDS;
  // Everything is named here, or the SDK would take it from the environment and send it to whichever provider this is.
  delete process.env.OPENAI_CUSTOM_HEADERS;
  return new OpenAI({
    baseURL: baseUrl,
    apiKey: key ?? 'none',
    organization: null,
    project: null,
    defaultHeaders: key ? {} : { Authorization: null },
    maxRetries: 0,
    timeout: seconds * 1000,
    logLevel: 'off',
    fetch: await fetchFor(baseUrl, seconds),
  });
}
