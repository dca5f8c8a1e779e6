import type { ChatModel } from '../models/chat-model.ts';
import type { UserHistory } from '../rules/ageing.ts';
import type { Change } from '../rules/change.ts';
import type { Outcome } from '../rules/effect.ts';
import type { MemoryInfo } from '../rules/memory.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { Mark } from '../store/ledger/marks.ts';
import type { NoAnswer } from './asker.ts';
import type { PairSearch } from './pair-search.ts';
import type { Questions } from './questions.ts';
import type { Request } from './request.ts';
import type { UserMemories } from './user-memories.ts';
import type { UserStore } from './user-store.ts';
import type { UserVectors } from './vectors/user-vectors.ts';

export type { Mark };

/** One job at work on one user: all that a planner gets. `Counter` names the results that it may count. */
export interface Work<Counter extends string = never> extends Questions {
  settings: Settings;
  flags: Pick<Request, 'fullSweep' | 'force' | 'hard' | 'limit' | 'offset'>;
  /** When the job began, in epoch milliseconds like every time here. */
  now: number;
  user: UserHistory & { name: string; liveCount: number };
  /** `list()` gives the live memories as the run's changes have left them, without their texts. `read()` adds those. */
  memories: UserMemories;
  search: PairSearch;
  vectors: UserVectors;
  /** The job's notes to its own later runs, on each memory and one time for the user. Undo leaves them in place. */
  marks: {
    read(): Promise<Map<string, Mark>>;
    save(marks: Mark[]): Promise<unknown>;
    since: number | null;
    saveSince(time: number): Promise<unknown>;
  };
  /** This run's share of the memories that are due, or of `among`: a list that the job's edits take nothing out of. */
  page<Item extends { id: string } = MemoryInfo>(isDue: (item: Item) => boolean, cap?: number, among?: Item[]): Item[];

  chat: Pick<ChatModel, 'name' | 'contextTokens' | 'fits' | 'isOutage'> | undefined;

  /** Applies and journals a change. Changes that are handed over at about the same time share transactions. */
  apply(change: Change): Promise<Outcome | 'forbidden'>;
  updateReview: UserStore['updateReview'];

  count: (name: Counter | 'parked' | 'beyond_limit' | 'changes_dropped', amount?: number) => void;
  /** A line for the report. */
  note(text: string): void;
  /** Counts items that were not dealt with, such as a reply of `ask` without an answer. A failure makes the run exit 3. */
  leaveUndone(cause: NoAnswer | Error, amount?: number): void;
}
