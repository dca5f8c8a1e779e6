import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { onTestFinished } from 'vitest';

const SSL_REQUEST = 80877103;

/** The files of a self-signed certificate for `localhost`. */
export function makeCertificate(folder, name) {
  const [cert, key] = ['crt', 'key'].map((ending) => join(folder, `${name}.${ending}`));
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -addext subjectAltName=DNS:localhost`;
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  return { cert, key };
}

function refusal(code, message) {
  const packet = Buffer.from(`E....SFATAL\0C${code}\0M${message}\0\0`);
  packet.writeInt32BE(packet.length - 1, 1);
  return packet;
}

/**
 * Stands before the database at `url` as a server that `offers` TLS, and `admits` some kinds of session. `sessions` has
 * the kind of each one whose login it saw.
 */
export async function startTlsFront(url, files, { offers = true, admits = ['tls', 'plain'], wrongPassword = false }) {
  const { hostname, port } = new URL(url);
  const sessions = [];
  const serve = (socket, kind) =>
    socket
      .on('error', () => {})
      .once('data', (first) => {
        if (first.readInt32BE(4) === SSL_REQUEST) {
          socket.write(offers ? 'S' : 'N');
          const identity = { isServer: true, cert: readFileSync(files.cert), key: readFileSync(files.key) };
          return offers && serve(new TLSSocket(socket, identity), 'tls');
        }
        sessions.push(kind);
        const how = kind === 'tls' ? 'SSL encryption' : 'no encryption';
        if (!admits.includes(kind)) return socket.end(refusal('28000', `no pg_hba.conf entry for this host, ${how}`));
        if (wrongPassword) return socket.end(refusal('28P01', 'password authentication failed for user "tls_bot"'));
        const database = connect(Number(port || 5432), hostname);
        database.write(first);
        pipeline(socket, database, socket, () => {});
      });
  const server = createServer((socket) => serve(socket, 'plain')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port, sessions };
}
