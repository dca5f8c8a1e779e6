import PQueue from 'p-queue';
import { allFinished } from '../collections.ts';
import { Halt } from '../models/failures.ts';
import { explainDatabaseError, isConnectionLost } from '../store/db/explain-error.ts';
import { type User, usersLargerThan } from '../store/memories/users.ts';
import type { Job } from './job.ts';
import type { Run } from './run.ts';
import { takeTurn } from './take-turn.ts';

/** Small users mostly wait for the model or the database, while each large one takes memory. */
const AT_ONCE = { small: 16, large: 2 };
const MOST_IN_A_SMALL_USER = 2000;

/** Gives each user a turn under that user's lock: free users first, then those that another run had locked. */
export async function forEachUser(run: Run, job: Job, users: User[]): Promise<void> {
  const { maxCalls, maxTokens, waitSeconds } = run.request;
  const [small, large] = [new PQueue({ concurrency: AT_ONCE.small }), new PQueue({ concurrency: AT_ONCE.large })];
  // A tight budget goes to those who have waited longest, not to whoever is quickest.
  const single = (maxCalls ?? maxTokens) === undefined ? undefined : new PQueue({ concurrency: 1 });
  const largeIds = users.length > 1 ? await usersLargerThan(run.store, MOST_IN_A_SMALL_USER) : new Set();
  const queueOf = ({ id }: User) => single ?? (largeIds.has(id) ? large : small);
  const tick = run.track('users', users.length);
  const waiting = new Set(users);
  let stopped = false;

  async function attempt(user: User): Promise<void> {
    try {
      if (!stopped && !run.signal.aborted && !(await run.locks.ifFree(user.id, () => takeTurn(run, job, user)))) return;
    } catch (error) {
      stopped ||= error instanceof Halt || isConnectionLost(error);
      if (!run.signal.aborted) {
        run.tally.count('users_failed');
        run.tally.fail(explainDatabaseError(error, run.store.name));
      }
    }
    waiting.delete(user);
    tick(1);
  }

  await run.locks
    .keepTrying(waitSeconds, 'some users', async () => {
      // Users whom the budget did not reach last time have it to themselves first.
      for (const group of Map.groupBy(waiting, (user) => String(user.passedOverAt ?? '')).values())
        await allFinished(group.map((user) => queueOf(user).add(() => attempt(user))));
      return waiting.size === 0;
    })
    .finally(() => run.tally.count('users_locked', waiting.size));
  run.signal.throwIfAborted();
}
