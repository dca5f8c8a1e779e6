import type { SettingName, SettingValues } from './schema.ts';
import { isPlaceholderKey, SERVER_DEFAULT_MODELS } from './server-settings.ts';

/** The local embedder's vectors are stored, so other weights or any other change to how they are made needs a new name. */
export const LOCAL_MODEL = 'local';

export interface Provider {
  baseUrl: string;
  /** The setting to name when `baseUrl` cannot be reached. */
  urlSetting: SettingName;
  key: string | undefined;
  /** The setting to name when the key is refused. */
  keySetting: SettingName;
  model: string;
  modelSetting: 'CEMS_LLM_MODEL' | 'CEMS_CHECK_MODEL' | 'CEMS_EMBEDDING_MODEL' | 'CEMS_LLAMACPP_EMBED_MODEL';
  /** False when the model is merely the default. */
  modelChosen: boolean;
}

export interface Providers {
  chat: Provider | undefined;
  /** For the second question, if it has a model of its own. */
  check: Provider | undefined;
  embedding: Provider | undefined;
}

type Address = Pick<Provider, 'baseUrl' | 'urlSetting'>;
type Credential = Pick<Provider, 'key' | 'keySetting'>;
type Endpoint = Address & Credential;

const OPENAI = 'https://api.openai.com/v1';
const OPENROUTER = 'https://openrouter.ai/api/v1';
const DEFAULT_MODELS = { chat: 'gpt-6-luna', embedding: 'text-embedding-3-small' };
/** Services whose models all have a large context. Any other origin may be a server that silently cuts prompts. */
const HOSTED =
  /(^|\.)(openrouter\.ai|(openai|anthropic|googleapis|deepseek|(openai|ai|cognitiveservices)\.azure)\.com)$/;

const sameOrigin = (a: string, b: string) => new URL(a).origin === new URL(b).origin;
export const isOpenAi = ({ baseUrl }: Address): boolean => sameOrigin(baseUrl, OPENAI);
export const isHosted = ({ baseUrl }: Address): boolean => HOSTED.test(new URL(baseUrl).hostname);

export const describeProvider = (provider: Provider): string =>
  `${provider.model} at ${new URL(provider.baseUrl).host}`;

export function resolveProviders(settings: SettingValues): Providers {
  const hasPlaceholder = isPlaceholderKey(settings.OPENROUTER_API_KEY ?? '');
  const values = hasPlaceholder ? { ...settings, OPENROUTER_API_KEY: undefined } : settings;
  const address = selectChatAddress(values);
  const embedding = resolveEmbeddingProvider(values, address);
  if (!address) return { chat: undefined, check: undefined, embedding };

  const keySetting = address.urlSetting === 'CEMS_LLM_BASE_URL' ? 'CEMS_LLM_API_KEY' : 'OPENAI_API_KEY';
  const endpoint: Endpoint = { ...address, key: undefined, keySetting, ...findCredential(address, values) };
  const defaultModel = getDefaultModel('chat', address, address);
  return {
    chat: createProvider(endpoint, values, 'CEMS_LLM_MODEL', defaultModel),
    check: values.CEMS_CHECK_MODEL ? createProvider(endpoint, values, 'CEMS_CHECK_MODEL', defaultModel) : undefined,
    embedding,
  };
}

/** A base URL takes precedence over any key. */
function selectChatAddress(values: SettingValues): Address | undefined {
  if (values.CEMS_LLM_BASE_URL) return { baseUrl: values.CEMS_LLM_BASE_URL, urlSetting: 'CEMS_LLM_BASE_URL' };
  if (values.OPENAI_BASE_URL) return { baseUrl: values.OPENAI_BASE_URL, urlSetting: 'OPENAI_BASE_URL' };
  if (values.OPENAI_API_KEY) return { baseUrl: OPENAI, urlSetting: 'OPENAI_BASE_URL' };
  if (values.CEMS_LLM_API_KEY) return { baseUrl: OPENROUTER, urlSetting: 'CEMS_LLM_BASE_URL' };
  if (values.OPENROUTER_API_KEY) return { baseUrl: OPENROUTER, urlSetting: 'OPENAI_BASE_URL' };
  return undefined;
}

function resolveEmbeddingProvider(values: SettingValues, chatAddress: Address | undefined): Provider | undefined {
  const { CEMS_EMBEDDING_BASE_URL: embeddingUrl, CEMS_EMBEDDING_API_KEY: embeddingKey } = values;
  if (values.CEMS_EMBEDDING_MODEL === LOCAL_MODEL && !embeddingUrl) return undefined;
  // A server that reads CEMS_LLM_BASE_URL (0.14.0 or later) ignores a leftover CEMS_EMBEDDING_BACKEND.
  if (!embeddingUrl && !values.CEMS_LLM_BASE_URL && values.CEMS_EMBEDDING_BACKEND === 'llamacpp_server')
    return resolveLlamaCppProvider(values);

  const address: Address | undefined = embeddingUrl
    ? { baseUrl: embeddingUrl, urlSetting: 'CEMS_EMBEDDING_BASE_URL' }
    : chatAddress;
  if (!address) return undefined;
  const sharedCredential = embeddingKey ? undefined : findCredential(address, values);
  const endpoint: Endpoint = {
    ...address,
    key: embeddingKey,
    keySetting: 'CEMS_EMBEDDING_API_KEY',
    ...sharedCredential,
  };
  return createProvider(endpoint, values, 'CEMS_EMBEDDING_MODEL', getDefaultModel('embedding', address, chatAddress));
}

function resolveLlamaCppProvider(values: SettingValues): Provider {
  const endpoint: Endpoint = {
    baseUrl: `${values.CEMS_LLAMACPP_BASE_URL.replace(/(\/v1)?\/*$/, '')}/v1`,
    urlSetting: 'CEMS_LLAMACPP_BASE_URL',
    key: values.CEMS_LLAMACPP_API_KEY,
    keySetting: 'CEMS_LLAMACPP_API_KEY',
  };
  return createProvider(endpoint, values, 'CEMS_LLAMACPP_EMBED_MODEL', 'llama.cpp');
}

/** Each key belongs to one origin and is sent to no other, although a CEMS server reuses its keys across hosts. */
function findCredential({ baseUrl }: Address, values: SettingValues): Credential | undefined {
  const urlsByKeySetting = [
    ['CEMS_LLM_API_KEY', values.CEMS_LLM_BASE_URL ?? OPENROUTER],
    ['OPENROUTER_API_KEY', OPENROUTER],
    ['OPENAI_API_KEY', values.OPENAI_BASE_URL ?? OPENAI],
  ] as const;
  const [keySetting] = urlsByKeySetting.find(([name, url]) => values[name] && sameOrigin(baseUrl, url)) ?? [];
  return keySetting && { key: values[keySetting], keySetting };
}

/** If the server's settings select the provider, its default models apply. OpenAI itself serves neither name. */
function getDefaultModel(kind: 'chat' | 'embedding', address: Address, chatAddress: Address | undefined): string {
  if (chatAddress?.urlSetting === 'CEMS_LLM_BASE_URL' && !isOpenAi(address)) return SERVER_DEFAULT_MODELS[kind];
  return sameOrigin(address.baseUrl, OPENROUTER) ? `openai/${DEFAULT_MODELS[kind]}` : DEFAULT_MODELS[kind];
}

function createProvider(
  endpoint: Endpoint,
  values: SettingValues,
  modelSetting: Provider['modelSetting'],
  defaultModel: string,
): Provider {
  const model = values[modelSetting];
  return { ...endpoint, model: model ?? defaultModel, modelSetting, modelChosen: model !== undefined };
}
