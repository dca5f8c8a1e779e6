import { BAD_CERTIFICATE, fetchFor, isBadCertificate } from '../models/transport.ts';

const TIMEOUT_SECONDS = 5;

/** Pings a healthchecks.io-style URL with `start` or an exit code. The URL is a secret, so no error repeats it. */
export async function ping(template: string, job: string, event: 'start' | number, runId: string): Promise<void> {
  const url = new URL(template.replaceAll('{job}', job));
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${event}`;
  url.searchParams.set('rid', runId);
  const fetch = await fetchFor(url, TIMEOUT_SECONDS);
  const reply = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000) }).catch((error) => {
    throw new Error(`CEMS_HEALTHCHECK_URL ${isBadCertificate(error) ? BAD_CERTIFICATE : 'did not answer'}`);
  });
  await reply.body?.cancel();
  if (!reply.ok) throw new Error(`CEMS_HEALTHCHECK_URL answered HTTP ${reply.status}`);
}
