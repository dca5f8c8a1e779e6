import { getConnInfo } from '@hono/node-server/conninfo';
import { createMcpHandler, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { NotFoundError, UsageError } from '../errors.ts';
import { Denial, failureOf, statusOf, statusOfExitCode } from './denial.ts';
import type { Caller } from './keys.ts';
import { mcpTools } from './mcp-tools.ts';
import { rateLimit, WINDOW_SECONDS } from './rate-limit.ts';
import { checked, REQUESTS } from './requests.ts';
import type { Service } from './service.ts';

const SERVER_JOB_TYPES = ['distillation', 'relations', 'compilation', 'orphan_assigner', 'lint'];
const MOST_BODY_BYTES = 64 * 1024;

export function httpRoutes(service: Service, hostNames: string[]) {
  const app = new Hono<{ Variables: { caller: Caller } }>();
  const [countRequest, countFailure] = [rateLimit(500, 'requests'), rateLimit(100, 'requests without a valid key')];

  app.get('/health', (c) => c.json({ status: 'healthy' }));

  app.use(async (c, next) => {
    const key = /^Bearer +(\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    const caller = await service.keys.callerOf(key).catch(async (error) => {
      await countFailure(getConnInfo(c).remote.address ?? '');
      throw error;
    });
    await countRequest(caller.user?.id ?? 'operator');
    c.set('caller', caller);
    await next();
  });
  const tooLarge = () => Promise.reject(new Denial(413, 'The body is above the limit of 64 kB.'));
  app.use(bodyLimit({ maxSize: MOST_BODY_BYTES, onError: tooLarge }));

  app.post('/api/memory/maintenance', async (c) => {
    const waitMs = /\brespond-async\b/i.test(c.req.header('prefer') ?? '') ? 0 : undefined;
    const body = await bodyOf(c);
    rejectServerJob(body);
    const reply = await service.maintenance(c.var.caller, checked(REQUESTS.maintenance, body), waitMs);
    if (waitMs === undefined && 'exit_code' in reply) return c.json(reply, statusOfExitCode(reply.exit_code));
    return c.json(reply, 202, { Location: `/api/memory/runs/${reply.run_id}`, 'Preference-Applied': 'respond-async' });
  });
  app.get('/api/memory/runs/:run_id', async (c) =>
    c.json(await service.run(c.var.caller, checked(REQUESTS.run, c.req.param()))),
  );
  app.get('/api/memory/status', async (c) => c.json(await service.status(c.var.caller)));
  app.get('/api/memory/conflicts', async (c) =>
    c.json(await service.conflicts(c.var.caller, checked(REQUESTS.conflicts, c.req.query()))),
  );
  app.post('/api/memory/conflict/resolve', async (c) =>
    c.json(await service.resolve(c.var.caller, checked(REQUESTS.resolve, await bodyOf(c)))),
  );
  app.post('/api/memory/restore', async (c) =>
    c.json(await service.restore(c.var.caller, checked(REQUESTS.restore, await bodyOf(c)))),
  );

  const mcp = createMcpHandler(({ authInfo }) => mcpTools(service, async () => authInfo!.extra as Caller));
  app.all('/mcp', (c) => {
    const [host, origin] = [c.req.header('host'), c.req.header('origin')];
    if (!validateHostHeader(host, hostNames).ok || !validateOriginHeader(origin, hostNames).ok)
      throw new Denial(403, 'This Host or Origin is not allowed. Name it with "cems serve --allow-host".');
    return mcp.fetch(c.req.raw, { authInfo: { token: '', clientId: '', scopes: [], extra: { ...c.var.caller } } });
  });

  app.notFound(() => Promise.reject(new NotFoundError('There is no such endpoint. Check the path and the method.')));
  app.onError((error, c) => {
    const status = statusOf(error);
    if (status === 401) c.header('WWW-Authenticate', 'Bearer');
    if (status === 429 || status === 503) c.header('Retry-After', String(WINDOW_SECONDS));
    return c.json(failureOf(error, service.log), status);
  });
  return { fetch: app.fetch, close: mcp.close };
}

/** Answers 421 for a job that only a CEMS server runs. A reverse proxy can then pass the request on to that server. */
function rejectServerJob(body: unknown): void {
  const jobType = SERVER_JOB_TYPES.find((name) => name === (body as { job_type?: unknown } | null)?.job_type);
  if (!jobType) return;
  throw new Denial(
    421,
    `The job "${jobType}" is run by the CEMS server, not by cems. Send it there; docs/connect-a-store.md shows how a proxy can.`,
  );
}

async function bodyOf(c: Context): Promise<unknown> {
  if (new URL(c.req.url).search) throw new UsageError('Give the options in the JSON body, not in the URL.');
  try {
    return JSON.parse((await c.req.text()).trim() || '{}');
  } catch {
    throw new UsageError('The body is not JSON. Send a JSON object.');
  }
}
