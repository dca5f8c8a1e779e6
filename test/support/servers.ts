import { randomBytes } from 'node:crypto';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { hashSync } from 'bcryptjs';
import { onTestFinished, vi } from 'vitest';
import { serveHttp } from '../../src/server/serve-http.ts';
import { Service } from '../../src/server/service.ts';
import { PROGRAM, scratchFolder } from './cli.ts';

export const OPERATOR_KEY = 'the-key-of-the-operator';

/** Gives a user a key as a CEMS server does. */
export async function issueKey(world, name) {
  const key = `cems_ak_${randomBytes(24).toString('hex')}`;
  await world.query(
    'update users set api_key_hash = $1, api_key_prefix = $2 where id = $3',
    ...[hashSync(key, 4), key.slice(0, 16), await world.user(name)],
  );
  return key;
}

/** The built `cems serve`, on a free port. */
export async function startServer(world, env = {}) {
  const { child, finished } = await world.startCems(['serve', '--port', '0'], {
    env: { CEMS_API_KEY: OPERATOR_KEY, ...env },
  });
  const url = await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => resolve(/http:\S+/.exec(text)?.[0]));
    finished.then(({ stderr }) => reject(new Error(stderr)));
  });
  return { url, call: callerOf(url), child, finished };
}

/** The same server in this process, for tests that need neither its signals nor its turns at the embedded store. */
export async function serve(world, env = {}) {
  await world.store.lend();
  const { settings } = await world.context({ CEMS_API_KEY: OPERATOR_KEY, ...env });
  const service = new Service(settings, () => {});
  // Hono's server puts its own classes in place of these.
  for (const name of ['Request', 'Response']) vi.stubGlobal(name, globalThis[name]);
  const { url, stop } = await serveHttp(service, { host: '127.0.0.1', port: 0 });
  onTestFinished(async () => {
    await stop();
    await service.shared.close();
    vi.unstubAllGlobals();
  });
  return { url, call: callerOf(url) };
}

function callerOf(url) {
  return async (path, { key = OPERATOR_KEY, body, headers } = {}) => {
    const reply = await fetch(new URL(path, `${url}/api/memory/`), {
      method: body === undefined ? 'GET' : 'POST',
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    return { code: reply.status, headers: reply.headers, body: await reply.json() };
  };
}

/** The official client, connected with a key. `tool` gives a call's structured result. */
export async function connectMcp(world, transport, key = OPERATOR_KEY) {
  const client = new Client({ name: 'test', version: '1' });
  if (transport === 'stdio') await world.store.close();
  await client.connect(
    transport === 'stdio'
      ? new StdioClientTransport({
          command: process.execPath,
          args: [...PROGRAM, 'mcp', '--config', '/dev/null'],
          env: { ...world.env, HOME: scratchFolder(), CEMS_API_KEY: key },
        })
      : new StreamableHTTPClientTransport(new URL('/mcp', (await serve(world)).url), {
          requestInit: { headers: { authorization: `Bearer ${key}` } },
        }),
  );
  onTestFinished(() => client.close());
  const tool = async (name, input = {}) => {
    const { structuredContent, isError, content } = await client.callTool({ name: `memory_${name}`, arguments: input });
    return { ...structuredContent, isError, text: content[0].text };
  };
  return { client, tool };
}
