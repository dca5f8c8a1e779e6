import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { createAdaptorServer } from '@hono/node-server';
import { localhostAllowedHostnames } from '@modelcontextprotocol/server';
import { CemsError, codeOf, UsageError } from '../errors.ts';
import { hasKeyHolder } from '../store/memories/users.ts';
import { httpRoutes } from './http-routes.ts';
import type { Service } from './service.ts';

export interface Address {
  host: string;
  port: number;
  /** Further names under which /mcp may be reached. */
  allowHost?: string[];
}

const GRACE_MS = 8000;
const LAST_REPLIES_MS = 1000;

/** Starts listening. `stop` takes no more requests, and lets those in progress end. */
export async function serveHttp(service: Service, { host, port, allowHost = [] }: Address) {
  if (!(await service.shared.use(hasKeyHolder)) && !service.keys.hasOperator) {
    throw new UsageError(
      'No key could be valid: no active user has one. Set CEMS_API_KEY to a key of your own, not in the form of a user\'s, such as the output of "openssl rand -hex 32".',
    );
  }
  const inUrl = host.includes(':') ? `[${host}]` : host;
  const names = [...localhostAllowedHostnames(), hostname(), inUrl, ...allowHost].map((name) => name.toLowerCase());
  const routes = httpRoutes(service, names);
  const serverOptions = { headersTimeout: 10_000, requestTimeout: 20_000, connectionsCheckingInterval: 2000 };
  const server = createAdaptorServer({ fetch: routes.fetch, serverOptions }) as Server;
  await once(server.listen(port, host), 'listening').catch((error) => {
    throw new CemsError(`Cannot listen on ${inUrl}:${port} (${codeOf(error)}). Choose another --host or --port.`);
  });

  async function stop(): Promise<void> {
    const closed = once(server.close(), 'close');
    // A client that keeps its connection busy would otherwise go on being served.
    server.prependListener('request', (_, reply) => reply.setHeader('Connection', 'close'));
    await service.drain(Promise.resolve(), GRACE_MS);
    const deadline = setTimeout(() => server.closeAllConnections(), LAST_REPLIES_MS);
    await closed;
    clearTimeout(deadline);
    await routes.close();
  }
  return { url: `http://${inUrl}:${(server.address() as AddressInfo).port}`, stop };
}
