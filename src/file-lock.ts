import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

/**
 * The operating system holds this lock for at most as long as its process lives, so there is no heartbeat to miss and
 * no stale lock to judge. Gives the release, or nothing if the lock is still taken at the deadline.
 */
export async function lockFile(path: string, deadline: number, signal?: AbortSignal) {
  for (;;) {
    const release = lockNow(path);
    if (release || Date.now() >= deadline) return release;
    signal?.throwIfAborted();
    await sleep(50);
  }
}

export function isLocked(path: string): boolean {
  const release = lockNow(path);
  release?.();
  return !release;
}

function lockNow(path: string): (() => void) | undefined {
  const file = openSync(path, 'a', 0o600);
  // A holder may delete the file as it leaves, and a lock on a deleted file keeps nobody out.
  if (tryLock(file) && fstatSync(file).ino === statSync(path, { throwIfNoEntry: false })?.ino)
    return () => closeSync(file);
  closeSync(file);
  return undefined;
}
