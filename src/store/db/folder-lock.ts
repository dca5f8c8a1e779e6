import { join } from 'node:path';
import { CemsError, EXIT } from '../../errors.ts';
import { isLocked, lockFile } from '../../file-lock.ts';

/**
 * PGlite takes no lock, and two processes on one folder lose rows. Whoever is next in line holds a second lock, so the
 * holder can see that somebody waits, and cannot leave and come back ahead of them.
 */
export async function lockFolder(folder: string, waitSeconds: number, signal?: AbortSignal) {
  const deadline = Date.now() + waitSeconds * 1000;
  const next = join(folder, 'lock.next');
  const leaveLine = await lockFile(next, deadline, signal);
  const unlock = leaveLine && (await lockFile(join(folder, 'lock'), deadline, signal).finally(leaveLine));
  if (unlock) return { unlock, isWanted: () => isLocked(next) };
  const message = `Another cems process has the store in ${folder} locked. Try again when it has finished.`;
  throw new CemsError(message, EXIT.locked);
}
