import { setTimeout as sleep } from 'node:timers/promises';
import { CemsError, EXIT } from '../errors.ts';
import type { Store } from '../store/db/store.ts';
import { heartbeat, LEASE_SECONDS, tryLock, unlock } from '../store/ledger/locks.ts';
import { lockLost } from '../store/memories/apply-changes.ts';
import { DEFAULT_WAIT_SECONDS } from './request.ts';

const POLL_MS = 300;
const BEAT_MS = (LEASE_SECONDS * 1000) / 4;

/** Keeps a run's locks alive, and stops the run if one is lost. */
export class RunLocks {
  /** Fires when the run is interrupted, or has lost a lock. */
  readonly signal: AbortSignal;
  private readonly stop = new AbortController();
  private readonly held = new Map<string, symbol>();
  private readonly timer = setInterval(() => this.beat(), BEAT_MS).unref();
  private beating: Promise<void> | undefined;

  constructor(
    private readonly store: Store,
    private readonly runId: string,
    interruption?: AbortSignal,
  ) {
    this.signal = AbortSignal.any([this.stop.signal, ...(interruption ? [interruption] : [])]);
  }

  /** Does the work under a lock. Gives false, at once, if another run has it. */
  async ifFree(name: string, work: () => Promise<void>): Promise<boolean> {
    if (!(await tryLock(this.store, name, this.runId))) return false;
    this.held.set(name, Symbol(name));
    try {
      await work();
    } finally {
      this.held.delete(name);
      // If the database is gone, the lease runs out by itself.
      await unlock(this.store, name, this.runId).catch(() => {});
    }
    return true;
  }

  async whenFree(name: string, waitSeconds: number | undefined, work: () => Promise<void>): Promise<void> {
    await this.keepTrying(waitSeconds, `the ${name}`, () => this.ifFree(name, work));
  }

  /** Repeats an attempt to get at something that is locked, until it succeeds or the wait is over. */
  async keepTrying(waitSeconds: number | undefined, what: string, attempt: () => Promise<boolean>): Promise<void> {
    let deadline: number | undefined;
    while (!(await attempt())) {
      deadline ??= Date.now() + (waitSeconds ?? DEFAULT_WAIT_SECONDS) * 1000;
      if (Date.now() >= deadline)
        throw new CemsError(`Another run still has ${what} locked. Try later, or raise --wait.`, EXIT.locked);
      await sleep(POLL_MS);
      this.signal.throwIfAborted();
    }
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await this.beating;
  }

  private beat(): void {
    const expected = [...this.held];
    this.beating ??= heartbeat(this.store, this.runId)
      .then((kept) => {
        if (expected.some(([name, turn]) => this.held.get(name) === turn && !kept.includes(name)))
          this.stop.abort(lockLost());
      })
      // A missed beat harms nothing: every change checks the lock again in its own transaction.
      .catch(() => {})
      .finally(() => {
        this.beating = undefined;
      });
  }
}
