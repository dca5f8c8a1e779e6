import type { Context } from '../store/db/store.ts';
import type { RunKey } from '../store/ledger/runs.ts';
import type { RunLocks } from './locks.ts';
import type { StoreModels } from './models.ts';
import type { Request } from './request.ts';
import type { Tally } from './tally.ts';
import type { UserStore } from './user-store.ts';

/** One job at work on a store. Only the engine sees this; a planner gets a `Work`. */
export interface Run extends Context {
  key: RunKey;
  request: Request;
  now: number;
  models: StoreModels;
  locks: RunLocks;
  tally: Tally;
  signal: AbortSignal;
  /** The users whose turn begins with following what they have erased. */
  erasing: Set<string>;
  /** The live memories that this run has found to hold erased words still. A dry run records them nowhere else. */
  residualIds: string[];
  /** A user's part of the store, which in a dry run lies under an overlay. */
  storeOf(userId: string): UserStore;
  /** Notes something in the report, and tells the operator now. */
  announce(text: string): void;
  /** Announces steps of a task, and gives the function that ticks them off. */
  track(task: string, steps: number): (done: number) => void;
}
