import { codeOf, UsageError } from '../errors.ts';

const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'];
const LOOPBACK = /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;
/** Node's own fetch gives up after this long, whatever it is told. */
const FETCH_TIMEOUT_SECONDS = 300;

export const isLoopback = (url: string | URL): boolean => LOOPBACK.test(new URL(url).hostname);

/** The fetch that reaches a URL. Node's own knows no proxies, but is quicker to load. */
export async function fetchFor(url: string | URL, timeoutSeconds: number): Promise<typeof fetch> {
  const proxies = isLoopback(url) ? [] : PROXY_VARIABLES.filter((name) => process.env[name]);
  // Its first call loads it, which must not count as a provider's time.
  if (proxies.length === 0 && timeoutSeconds <= FETCH_TIMEOUT_SECONDS) return fetch('data:,').then(() => fetch);
  const malformed = proxies.find((name) => !/^(https?|socks5?):$/.test(URL.parse(process.env[name]!)?.protocol ?? ''));
  if (malformed) throw new UsageError(`${malformed} must look like http://host:port. Correct or unset it.`);

  const undici = (await import('undici')).default;
  // Many proxies tunnel only to port 443.
  const options = { headersTimeout: 0, bodyTimeout: 0, proxyTunnel: false };
  const dispatcher = proxies.length > 0 ? new undici.EnvHttpProxyAgent(options) : new undici.Agent(options);
  return ((input: string, init: object) => undici.fetch(input, { ...init, dispatcher })) as unknown as typeof fetch;
}

export const BAD_CERTIFICATE =
  'has a TLS certificate that is not trusted. Check its name and dates, or name its authority in NODE_EXTRA_CA_CERTS.';

/** Whether a DNS lookup failed, anywhere in the chain of causes. */
export const isUnresolvedHost = (error: unknown): boolean =>
  error instanceof Error && (/^(ENOTFOUND|EAI_AGAIN)$/.test(codeOf(error)) || isUnresolvedHost(error.cause));

export const isBadCertificate = (error: unknown): boolean =>
  error instanceof Error && (/CERT|UNABLE_TO_VERIFY/.test(codeOf(error)) || isBadCertificate(error.cause));
