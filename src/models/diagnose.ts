import { EXIT, messageOf } from '../errors.ts';
import { describeProvider, type Provider } from '../settings/providers.ts';
import { BUILTIN_MODEL } from './builtin-embedder.ts';
import { CallFailure, Halt } from './failures.ts';
import { classifyAccountError, isInputTooLarge, ProbeRejectedError } from './provider-rejection.ts';
import { statusOf } from './request.ts';
import { BAD_CERTIFICATE, isBadCertificate, isUnresolvedHost } from './transport.ts';

interface Diagnosis {
  failure: CallFailure;
  /** How many times in all the request is worth sending. */
  attempts: number;
  overloaded?: boolean;
  retryAfterMs?: number;
}

interface ProviderError {
  status?: number;
  code?: unknown;
  type?: unknown;
  headers?: Headers;
}

const LONGEST_WAIT_MS = 300_000;
/** Their waits add up to more than a minute, which is what most limits count by. */
const ATTEMPTS_PAST_A_MINUTE = 9;
/** Narrow, because the text of an ordinary rate limit often mentions quota and billing too. */
const EMPTY_BALANCE = /insufficient.(balance|credit|funds)|balance is (too low|insufficient)/i;

/** What a failed request means, and what to do about it. */
export function diagnose(error: unknown, provider: Provider): Diagnosis {
  if (error instanceof CallFailure) return { failure: error, attempts: 1 };
  const { status, code, type, headers } = error as ProviderError;
  const retryAfterMs = retryAfter(headers?.get('retry-after'));
  const who = `The provider (${describeProvider(provider)})`;
  const fatal = (message: string) => ({ failure: new Halt(`${who} ${message}`, EXIT.failed), attempts: 1 });
  const failed = (message: string, blame: CallFailure['blame'], attempts: number, tooLarge = false) => ({
    failure: new CallFailure(`${who} ${message}`, blame, tooLarge),
    attempts,
  });

  const noCredit = (httpStatus?: number) =>
    fatal(`has no credit or quota left (HTTP ${httpStatus}). Add credit, then run again.`);
  const keyRefused = (httpStatus?: number) =>
    fatal(`refused the key (HTTP ${httpStatus}). Check ${provider.keySetting}.`);

  if (error instanceof ProbeRejectedError) {
    const [reason, probeStatus] = [classifyAccountError(error.cause), statusOf(error.cause)];
    if (reason === 'balance') return noCredit(probeStatus);
    if (reason === 'credential') return keyRefused(probeStatus);
    const remedy = `Check the account's balance, ${provider.keySetting} and the provider's log. ${modelRemedy(provider)}`;
    const message = `${who} rejects every request (HTTP ${probeStatus}), even one that contains no memory. ${remedy}`;
    return { failure: new Halt(message), attempts: 1 };
  }
  if (error instanceof SyntaxError) return failed('did not answer in JSON. Check its base URL.', 'provider', 2);
  if (isBadCertificate(error)) return fatal(BAD_CERTIFICATE);
  if (isUnresolvedHost(error)) return failed(describeUnresolvedHost(provider), 'provider', 3);
  if (status === undefined) {
    if (!/timed out/i.test(messageOf(error)))
      return failed('cannot be reached. Check its base URL, any proxy, and that it is up.', 'provider', 3);
    const remedy = 'For a slow model, raise CEMS_LLM_TIMEOUT_SECONDS or lower CEMS_LLM_CONCURRENCY.';
    return { ...failed(`timed out. ${remedy}`, 'provider', 2), overloaded: true };
  }
  // A 402 that says when to come back is about the requests in flight, not the balance.
  const isPaymentRequired = status === 402 || (status === 429 && EMPTY_BALANCE.test(messageOf(error)));
  if ((isPaymentRequired && !headers?.has('retry-after')) || [code, type].includes('insufficient_quota'))
    return noCredit(status);
  if (status === 403 && /moderation|flagged/i.test(messageOf(error)))
    return failed('refused the input (HTTP 403).', 'input', 1);
  if ([404, 405, 410, 501].includes(status) || code === 'model_not_found')
    return fatal(`does not serve this model or path (HTTP ${status}). ${modelRemedy(provider)}`);
  if (status === 401) return keyRefused(status);
  if (status === 403)
    return fatal(`denied access (HTTP 403). Check the spending limit and the permissions of ${provider.keySetting}.`);
  // llama.cpp's slots share one context, so requests that each fit can fail together.
  if (/context size has been exceeded/i.test(messageOf(error)))
    return { ...failed('ran out of context. Lower CEMS_LLM_CONCURRENCY.', 'unsure', 5), overloaded: true };
  if (status === 413 || (status === 429 ? /request too large/i.test(messageOf(error)) : isInputTooLarge(error))) {
    return failed(`found the input too long (HTTP ${status}). Check CEMS_LLM_CONTEXT_TOKENS.`, 'input', 1, true);
  }
  if ([402, 408, 429].includes(status) || status > 501) {
    const attempts = status === 408 || status > 501 ? 3 : retryAfterMs > 0 ? 7 : ATTEMPTS_PAST_A_MINUTE;
    const busy = failed(`is overloaded or down (HTTP ${status}). A later run does this work.`, 'provider', attempts);
    if (retryAfterMs > LONGEST_WAIT_MS) return { failure: new Halt(busy.failure.message), attempts: 1 };
    return { ...busy, overloaded: true, retryAfterMs };
  }
  if (status === 500) return failed('failed with HTTP 500. See its log; a later run does this work.', 'unsure', 2);
  return failed(`rejected the request (HTTP ${status}). See its log. ${modelRemedy(provider)}`, 'unsure', 1);
}

function describeUnresolvedHost({ baseUrl, urlSetting }: Provider): string {
  const url = new URL(baseUrl);
  const problem = `cannot be reached: the host name "${url.hostname}" does not resolve.`;
  const isContainerName = !url.hostname.includes('.') || url.hostname.endsWith('.docker.internal');
  if (!isContainerName) return `${problem} Check ${urlSetting}, any proxy, and this host's DNS.`;
  url.hostname = '127.0.0.1';
  return `${problem} A Docker Compose service has its name only inside its network. Run cems in that network, or publish the service's port and set ${urlSetting}=${url.origin}${url.pathname} in the environment of cems.`;
}

function modelRemedy({ modelSetting }: Provider): string {
  const remedy = `Models are retired over time: check that ${modelSetting} names a current one, and that the base URL ends in /v1.`;
  return !modelSetting.includes('EMBED')
    ? remedy
    : `${remedy} If this provider has no embeddings, set CEMS_EMBEDDING_BASE_URL to one that has, or CEMS_EMBEDDING_MODEL=${BUILTIN_MODEL}.`;
}

function retryAfter(header: string | null | undefined): number {
  if (!header) return 0;
  return (Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000) || 0;
}
