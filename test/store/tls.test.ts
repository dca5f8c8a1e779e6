import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { withStore } from '../../src/engine/open.ts';
import { runCems } from '../support/cli.ts';
import { createDatabase, serverUrl } from '../support/database.ts';
import { settingsFrom } from '../support/settings.ts';
import { makeCertificate, startTlsFront } from '../support/tls-front.ts';

const SERVERS = {
  either: {},
  'TLS only': { admits: ['tls'] },
  'no TLS': { offers: false },
  'TLS barred': { admits: ['plain'] },
  'another password': { wrongPassword: true },
};

describe.runIf(serverUrl)('TLS', () => {
  let database, folder, certificate;
  beforeAll(async () => {
    database = await createDatabase(inject('templates').own);
    folder = mkdtempSync(join(tmpdir(), 'cems-test-'));
    certificate = makeCertificate(folder, 'ours');
    makeCertificate(folder, 'other');
    writeFileSync(join(folder, 'empty.crt'), '');
    return () => database.drop().then(() => rmSync(folder, { recursive: true }));
  });

  /** Of the `given` settings, those named PG… are variables, and the others are the URL's. */
  async function reach(server, given) {
    const { port, sessions } = await startTlsFront(serverUrl, certificate, SERVERS[server]);
    const url = Object.assign(new URL(database.env.CEMS_DATABASE_URL), { hostname: '127.0.0.1', port, search: '' });
    const env = {};
    for (const [name, text] of new URLSearchParams(given)) {
      const value = text.endsWith('.crt') ? join(folder, text) : text;
      if (name.startsWith('PG')) env[name] = value;
      else url.searchParams.set(name, value);
    }
    env.CEMS_DATABASE_URL = url.href;
    return { env, sessions, open: () => withStore(settingsFrom(env), {}, async () => {}) };
  }

  test.each([
    ['either', '', ['tls']],
    ['TLS only', '', ['tls']],
    ['no TLS', '', ['plain']],
    ['TLS barred', '', ['tls', 'plain']],
    ['no TLS', 'sslmode=prefer', ['plain']],
    ['either', 'sslmode=allow', ['plain']],
    ['TLS only', 'sslmode=allow', ['plain', 'tls']],
    ['either', 'sslmode=disable', ['plain']],
    ['either', 'ssl=0', ['plain']],
    ['either', 'PGSSLMODE=disable', ['plain']],
    ['either', 'sslmode=require&PGSSLMODE=disable', ['tls']],
    ['either', 'ssl=require', ['tls']],
    ['either', 'sslmode=no-verify&sslrootcert=other.crt', ['tls']],
    ['either', 'sslmode=require&uselibpqcompat=true', ['tls']],
    ['either', 'sslmode=require&sslrootcert=ours.crt', ['tls']],
    ['either', 'sslmode=verify-ca&sslrootcert=ours.crt', ['tls']],
    ['either', 'host=localhost&sslmode=verify-full&sslrootcert=ours.crt', ['tls']],
    ['either', 'host=localhost&PGSSLMODE=verify-full&PGSSLROOTCERT=ours.crt', ['tls']],
  ])('server: %s; "%s" connects by %j', async (server, given, expected) => {
    const { open, sessions } = await reach(server, given);

    await open();

    expect(sessions).toEqual(expected);
  });

  test.each([
    ['no TLS', 'sslmode=require', 1, /not support SSL.*sslmode/],
    ['no TLS', 'sslMode=require', 1, /not support SSL/],
    ['no TLS', 'ssl=require', 1, /not support SSL/],
    ['no TLS', 'ssl=true', 1, /not support SSL/],
    ['no TLS', 'PGSSLMODE=require', 1, /not support SSL/],
    ['no TLS', 'sslmode=no-verify', 1, /not support SSL/],
    ['no TLS', 'sslrootcert=ours.crt', 1, /not support SSL/],
    ['no TLS', 'sslrootcert=system', 1, /not support SSL/],
    ['TLS barred', 'sslmode=require', 1, /sslmode.*pg_hba/],
    ['another password', '', 1, /user and password/],
    ['either', 'sslmode=require&sslrootcert=other.crt', 1, /certificate.*sslrootcert/],
    ['either', 'sslmode=verify-ca&sslrootcert=other.crt', 1, /certificate/],
    ['either', 'sslmode=verify-ca&sslrootcert=empty.crt', 1, /certificate/],
    ['either', 'sslmode=verify-full&sslrootcert=ours.crt', 1, /does not match/],
    ['either', 'host=localhost&sslmode=verify-full', 1, /certificate/],
    ['either', 'host=localhost&sslrootcert=system', 1, /certificate/],
    ['either', 'sslmode=require&sslrootcert=system', 2, /needs verify-full/],
    ['either', 'sslmode=verify-ca', 2, /needs sslrootcert/],
    ['either', 'sslmode=verify-full&sslrootcert=lost.crt', 2, /lost\.crt.*path/],
    ['either', 'sslmode=required', 2, /one of disable/],
    ['either', 'PGSSLMODE=yes', 2, /PGSSLMODE/],
  ])('server: %s; "%s" is refused, and nothing is sent in the clear', async (server, given, exitCode, message) => {
    const { open, sessions } = await reach(server, given);

    await expect(open()).rejects.toMatchObject({ exitCode, message: expect.stringMatching(message) });

    expect(sessions).not.toContain('plain');
  });

  test('a server that wants TLS, where it is turned off, is not taken for a wrong password', async () => {
    await expect((await reach('TLS only', 'sslmode=disable')).open()).rejects.toThrow(/Check sslmode/);
  });

  test.each(['sslmode=require', 'host=localhost&sslrootcert=system'])(
    '"%s" gives cron nothing to mail',
    async (given) => {
      const { env } = await reach('TLS only', given);

      const result = await runCems(['maintenance', '--job', 'consolidation', '--quiet'], {
        env: { ...env, NODE_EXTRA_CA_CERTS: certificate.cert },
      });

      expect(result).toMatchObject({ code: 0, stdout: '', stderr: '' });
    },
  );
});
