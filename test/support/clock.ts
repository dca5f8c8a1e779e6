import { onTestFinished, vi } from 'vitest';
import { RequestQueue } from '../../src/models/request-queue.ts';

export const clock = { waited: 0 };

/** For the rest of this test, the waits between attempts at a request pass at once, and add up on `clock`. */
export function skipWaits() {
  clock.waited = 0;
  const wait = vi.spyOn(RequestQueue.prototype, 'wait').mockImplementation(async (ms) => {
    clock.waited += ms;
  });
  onTestFinished(() => wait.mockRestore());
}
