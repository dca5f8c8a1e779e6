import { CemsError, codeOf, messageOf } from '../../errors.ts';

const UNREACHABLE = /^(ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|EPIPE|08|57P|53300)/;
const DROPPED = /connection terminated|connection error|timeout exceeded when trying to connect/i;

const ADVICE: [matches: RegExp, remedy: string][] = [
  [/pg_hba/, "Check sslmode in CEMS_DATABASE_URL, and that the server's pg_hba.conf admits this host and role."],
  [/^28|SASL/, 'The login was refused: check the user and password in CEMS_DATABASE_URL.'],
  [/^3D000/, 'Check the database name in CEMS_DATABASE_URL, or create that database.'],
  [
    /extension.*"vector"|vector\.control/,
    'Install pgvector on the server, and run CREATE EXTENSION vector as a superuser.',
  ],
  [
    /^42501/,
    'The role lacks a privilege: grant those listed in docs/connect-a-store.md, or connect as the owner of the tables.',
  ],
  [/^25006/, 'The database is read-only: point CEMS_DATABASE_URL at the primary.'],
  [/shared memory segment/, "The server's /dev/shm is full: under Docker, raise its shm_size."],
  [/^53100|^ENOSPC|No space left/, 'The disk is full: free some space and run again.'],
  [/^EACCES|^EROFS|^ENOTDIR|^EEXIST/, "Check CEMS_DATA_DIR and that folder's permissions."],
  [
    /SSL|TLS|certificate/i,
    'Check sslmode and sslrootcert in CEMS_DATABASE_URL; docs/connect-a-store.md explains them.',
  ],
  [
    /^(ENOTFOUND|EAI_AGAIN) .* [^.\s]+$/,
    "That host name does not resolve. A Docker Compose service has its name only inside its network: run cems in that network, or publish the database's port and name 127.0.0.1 in CEMS_DATABASE_URL.",
  ],
  [
    /^23502/,
    'The table has a required column that this release does not know. Upgrade cems, or give that column a default.',
  ],
  [/^42(703|P01)/, 'Its tables are not those of a memory store: check CEMS_DATABASE_URL.'],
];

const NOTHING_LOST = 'The statement was rolled back, and nothing is lost.';

/** By SQLSTATE. These replace the database's own message, which names nothing that the user can act on. */
const CONTENTION_MESSAGES: Record<string, string> = {
  '40P01': `another connection was locking the same rows. ${NOTHING_LOST} Run the command again.`,
  '40001': `another connection changed the same rows at the same time. ${NOTHING_LOST} Run the command again.`,
  '55P03': `another connection held a lock for too long. ${NOTHING_LOST} Run the command again once that transaction has ended; pg_stat_activity lists it.`,
  '57014': `the database cancelled a statement, on request or for taking too long. ${NOTHING_LOST} Run the command again, and raise this role's statement_timeout if it recurs.`,
  '25P03': `the database ended a transaction that was idle for too long, as happens on an overloaded or suspended host. ${NOTHING_LOST} Run the command again.`,
  '25P04': `the database ended a transaction that took too long. ${NOTHING_LOST} Run the command again, and raise this role's transaction_timeout if it recurs.`,
};

export const isConnectionLost = (error: unknown): boolean =>
  UNREACHABLE.test(codeOf(error)) || DROPPED.test(messageOf(error));

/** A lock timeout or a deadlock. */
export const isBusy = (error: unknown): boolean => ['55P03', '40P01'].includes(codeOf(error));

/** Adds the remedy to a database's error. Any other error passes through. */
export function explainDatabaseError(error: unknown, storeName: string): unknown {
  if (error instanceof CemsError) return error;
  const contention = CONTENTION_MESSAGES[codeOf(error)];
  if (contention) return new CemsError(`Cannot use ${storeName}: ${contention}`, undefined, { cause: error });
  const described = `${codeOf(error)} ${messageOf(error)}`;
  const remedy =
    ADVICE.find(([matches]) => matches.test(described))?.[1] ??
    (isConnectionLost(error) && 'Check that the database is running, and the host and port in CEMS_DATABASE_URL.');
  if (!remedy) return error;
  return new CemsError(`Cannot use ${storeName}: ${messageOf(error)}. ${remedy}`, undefined, { cause: error });
}
