import { execFileSync } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { afterEach, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { ping } from '../../src/health/healthcheck.ts';
import { closedPort } from '../support/closed-port.ts';
import { modelsBehind } from '../support/models.ts';

let selfSigned;
beforeAll(() => {
  const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=models.test -keyout -';
  const pem = execFileSync('openssl', ['req', ...options.split(' ')], { stdio: 'pipe' });
  selfSigned = { key: pem, cert: pem };
});
beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy'])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, undefined);
  // Every name is this machine.
  const { lookup } = dns;
  vi.spyOn(dns, 'lookup').mockImplementation((_, ...rest) => lookup('127.0.0.1', ...rest));
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** Names a proxy in a variable, and gives the list of what it is asked for. */
async function proxyIn(variable) {
  const seen = [];
  const proxy = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    seen.push(url);
    incoming.pipe(
      request(url, { method, headers }, (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers))),
    );
  }).on('connect', ({ url }, socket) => {
    seen.push(url);
    const target = connect(url.split(':')[1], '127.0.0.1');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    for (const [from, to] of [
      [socket, target],
      [target, socket],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  });
  vi.stubEnv(variable, `http://127.0.0.1:${await listen(proxy)}`);
  return seen;
}

test.each([
  ['a provider is reached through the proxy', 'models.test', undefined, 1],
  ['one in NO_PROXY is reached directly', 'models.test', 'other.test,models.test', 0],
  ['one on localhost is reached directly', 'localhost', undefined, 0],
  ['one on 127.0.0.1 is reached directly', '127.0.0.1', undefined, 0],
])('%s', async (_, host, exempt, proxied) => {
  const { judge, provider } = await modelsBehind();
  const seen = await proxyIn('HTTP_PROXY');
  vi.stubEnv('NO_PROXY', exempt);

  expect(await judge(1, { OPENAI_BASE_URL: provider.url.replace('127.0.0.1', host) })).toEqual(['duplicate']);
  expect(seen).toHaveLength(proxied);
});

test('a health check is pinged through the proxy', async () => {
  const url = `http://health.test:${await listen(createServer((_, outgoing) => outgoing.end()))}/key`;
  const seen = await proxyIn('http_proxy');

  await ping(url, 'reindex', 0, 'run');

  expect(seen).toEqual([`${url}/0?rid=run`]);
});

test('a proxy that is no URL is named, and not quoted', async () => {
  const { judge } = await modelsBehind();
  vi.stubEnv('HTTPS_PROXY', 'ada:swordfish@proxy.test');

  await expect(judge(1, { OPENAI_BASE_URL: 'https://models.test/v1' })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(/^HTTPS_PROXY must(?!.*swordfish)/),
  });
});

test.each([false, true])('a bad certificate is named as such (through HTTPS_PROXY: %s)', async (proxied) => {
  const { judge } = await modelsBehind();
  const host = `models.test:${await listen(createTlsServer(selfSigned))}`;
  const seen = proxied ? await proxyIn('HTTPS_PROXY') : [];

  await expect(judge(1, { OPENAI_BASE_URL: `https://${host}/v1` })).rejects.toThrow(/certificate.*NODE_EXTRA_CA_CERTS/);
  await expect(ping(`https://${host}/key`, 'reindex', 0, 'run')).rejects.toThrow(/certificate/);
  expect(seen).toEqual(proxied ? [host, host] : []);
});

test('a dead host is not blamed on a certificate', async () => {
  const { judge } = await modelsBehind();

  expect(await judge(1, { OPENAI_BASE_URL: `https://127.0.0.1:${await closedPort()}/v1` })).toEqual([
    expect.stringContaining('cannot be reached'),
  ]);
});
