import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const KEY = 'bench';

export type Servers = Record<'http' | 'mcp', (name: string, input?: object) => Promise<{ seconds: number; report }>>;

async function timed(call: () => Promise<{ success?: boolean }>) {
  const started = performance.now();
  const report = await call();
  if (report.success === false) throw new Error(JSON.stringify(report));
  return { seconds: (performance.now() - started) / 1000, report };
}

/** Runs `cems serve` and `cems mcp` for as long as `use` takes, and times calls to them. */
export async function withServers<T>(
  cems: string[],
  env: Record<string, string>,
  use: (servers: Servers) => Promise<T>,
) {
  const server = spawn(process.execPath, [...cems, 'serve', '--port', '0'], { env: { ...env, CEMS_API_KEY: KEY } });
  const exited = once(server, 'exit');
  const [url] = /http:\S+/.exec(String(await once(server.stderr, 'data')));
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [...cems, 'mcp'], env }));
  try {
    return await use({
      http: (path, body) =>
        timed(async () => {
          const request = { method: body ? 'POST' : 'GET', body: JSON.stringify(body) };
          return (await fetch(url + path, { ...request, headers: { authorization: `Bearer ${KEY}` } })).json();
        }),
      mcp: (name, input = {}) =>
        timed(async () => (await client.callTool({ name, arguments: input })).structuredContent),
    });
  } finally {
    server.kill();
    await Promise.all([client.close(), exited]);
  }
}
