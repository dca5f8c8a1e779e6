import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { PoolConfig } from 'pg';
import { codeOf, UsageError } from '../../errors.ts';
import type { Settings } from '../../settings/load-settings.ts';

const MODES = ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full', 'no-verify'];
const SWITCHES: Record<string, string> = { true: 'verify-full', 1: 'verify-full', false: 'disable', 0: 'disable' };

/** The ways to connect that libpq would try, in order. pg reads the same parameters otherwise, so it is not shown them. */
export function tlsAttempts(url: string, { PGSSLMODE, PGSSLROOTCERT }: Settings): PoolConfig[] {
  const [address, ...query] = url.split('?');
  const parameters = query.join('?').split('&');
  const connectionString = `${address}?${parameters.filter((each) => !each.startsWith('ssl')).join('&')}`;
  const given = Object.fromEntries(new URLSearchParams(parameters.join('&')));
  const root = given.sslrootcert || PGSSLROOTCERT || [join(homedir(), '.postgresql/root.crt')].find(existsSync);
  const impliesTls = root === 'system' || given.sslrootcert || given.sslcert || given.sslnegotiation === 'direct';
  // Other drivers spell it ssl-mode or sslMode, and to overlook that would be to downgrade.
  const named = Object.entries(given).find(([name]) => /^ssl.?mode$/i.test(name))?.[1];
  const mode = named ?? SWITCHES[given.ssl ?? ''] ?? given.ssl ?? PGSSLMODE ?? (impliesTls ? 'verify-full' : 'prefer');

  const refuse = (why: string) => new UsageError(`Check sslmode in CEMS_DATABASE_URL, or PGSSLMODE: ${why}.`);
  if (!MODES.includes(mode)) throw refuse(`it must be one of ${MODES.join(', ')}`);
  // Anybody can have a public authority's certificate, so that proves nothing without the host's name.
  if (root === 'system' && mode !== 'verify-full') throw refuse('sslrootcert=system needs verify-full');
  if (!root && mode === 'verify-ca') throw refuse("verify-ca needs sslrootcert, the file of the server's authority");

  const plain = { connectionString, ssl: false };
  if (mode === 'disable') return [plain];
  const verifies = mode.startsWith('verify') || (mode === 'require' && !!root);
  const encrypted = {
    connectionString,
    sslnegotiation: given.sslnegotiation as PoolConfig['sslnegotiation'],
    ssl: {
      rejectUnauthorized: verifies,
      ca: verifies && root !== 'system' ? read('sslrootcert', root) : undefined,
      cert: read('sslcert', given.sslcert),
      key: read('sslkey', given.sslkey),
      ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
    },
  };
  return { allow: [plain, encrypted], prefer: [encrypted, plain] }[mode] ?? [encrypted];
}

function read(parameter: string, path: string | undefined) {
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw new UsageError(`Cannot read ${parameter} ${path} (${codeOf(error)}). Check the path and its permissions.`);
  }
}
