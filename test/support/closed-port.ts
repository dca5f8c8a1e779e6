import { once } from 'node:events';
import { createServer } from 'node:net';

/** A loopback port that this process held a moment ago, so that nothing listens on it. */
export async function closedPort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
