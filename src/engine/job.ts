import type { Schedule } from '../rules/timetable.ts';
import type { Run } from './run.ts';
import type { Note } from './tally.ts';
import type { Work } from './work.ts';

/** A job is a planner: it looks at one user's memories and hands changes to `work.apply`. The engine does the rest. */
export interface Job<Always extends string = string, Noted extends string = string> {
  /** The results that its report always has. */
  counters: Always[];
  /** Results that are reported when they are not zero, each with what to tell the reader. */
  notes?: Record<Noted, Note>;
  /** By a task's name, the result that counts its fresh answers. */
  paidAnswers?: Record<string, NoInfer<Always>>;
  /** An engine step on the store as a whole, before any user's turn. */
  prepare?(run: Run): Promise<void>;
  plan: (work: Work<NoInfer<Always | Noted>>) => Promise<void>;
}

/** Lets the compiler check that a planner counts only what its job declares. */
export const defineJob = <Always extends string, Noted extends string = never>(job: Job<Always, Noted>) => job as Job;

/** A line of `jobs/catalog.ts`. */
export interface JobEntry extends Schedule {
  /** Its code is loaded only to run it, which keeps other commands quick to start. */
  load(): Promise<{ default: Job }>;
}
