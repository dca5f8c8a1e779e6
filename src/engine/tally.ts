import { counted, number } from '../counted.ts';
import { EXIT, exitCodeOf, messageOf } from '../errors.ts';
import { afterStep, type Change, editOf } from '../rules/change.ts';
import { labelChanges } from '../rules/edit-between.ts';
import type { Memory } from '../rules/memory.ts';
import type { Objection } from '../rules/objection.ts';

/** What to tell the reader about a result that is not zero. */
export type Note = (count: number) => string;

/** How far below the lower threshold a dry run's histogram reaches. */
export const HISTOGRAM_MARGIN = 0.1;
export const binOf = (cosine: number) => Math.floor(cosine * 100 + 1e-6);

const WHY = 'a dry run or "cems history" says why';

export const housekeepingNote: Note = (count) =>
  `${counted(count, 'long-retired memory')} vanished together, which counts as housekeeping; what was derived from them stays`;

export const lostFactsNote: Note = (count) =>
  `${counted(count, 'purged memory')} cannot come back, and the text that stood for ${count === 1 ? 'it' : 'them'} has gone`;

const SHARED_NOTES: Record<string, Note> = {
  left_undone: (count) => `${number(count)} left undone; a later run picks them up`,
  beyond_limit: (count) => `${number(count)} beyond this run's limit; a later run picks them up`,
  waiting_for_model: (count) => `${number(count)} waiting for a chat model; set OPENAI_API_KEY or OPENAI_BASE_URL`,
  waiting_for_trust: (count) =>
    `${number(count)} waiting, since the checking model failed its decoys; set CEMS_CHECK_MODEL, or run "cems doctor"`,
  refused_by_floor: (count) => `${counted(count, 'text')} refused by the floor; ${WHY}`,
  refused_by_second_question: (count) => `${counted(count, 'text')} refused by the second question; ${WHY}`,
  secrets_withheld: (count) =>
    `${counted(count, 'memory')} not shown to a model or copied: each seems to hold a secret`,
  parked: (count) => `${number(count)} parked until their text or the model changes`,
  changes_dropped: (count) =>
    `${counted(count, 'change')} dropped because a memory changed meanwhile; the next run looks again`,
  changes_blocked: (count) =>
    `${counted(count, 'change')} not made: the source cannot be written, or cannot take the new text`,
  tombstones_expired: (count) =>
    `${counted(count, 'memory')} destroyed in the mirror, since their rows have left the source`,
  tombstones_waiting: (count) =>
    `${counted(count, 'memory')} no longer in the source, and kept hidden in case they return; "cems purge" destroys them now`,
  retired_expired: (count) => `${counted(count, 'retired memory')} destroyed after CEMS_KEEP_RETIRED_DAYS`,
  changes_forbidden: (count) =>
    `${counted(count, 'change')} not made: a memory is pinned, a gate rule, still being written, or had a change undone`,
  texts_taken_back: (count) => `${counted(count, 'derived text')} taken back, since a source was deleted or edited`,
  memories_restored: (count) => `${counted(count, 'memory')} restored, since the text that stood for it has gone`,
  purged_facts_lost: lostFactsNote,
  vanished_in_housekeeping: housekeepingNote,
  memories_destroyed: (count) => `${counted(count, 'memory')} destroyed by --hard, which cannot be undone`,
  users_done_elsewhere: (count) => `${counted(count, 'user')} done by another run meanwhile`,
};
const MOST_PROBLEMS = 10;
const MOST_LISTED_CHANGES = 5000;

export type PlannedChange = ReturnType<typeof describe>;

const describe = (change: Change, user: string, hard?: boolean) => ({
  kind: change.kind,
  user,
  reason: change.reason,
  score: change.score ?? null,
  memories: change.steps.map((step) => ({
    id: step.memory.id,
    action: hard && step.action === 'retire' ? 'destroy' : (step.action as string),
    content: step.memory.content,
    new_content: step.action === 'create' ? undefined : editOf(step).text?.content,
    ...(step.action === 'edit' && labelChanges(step.memory, afterStep(step, change))),
  })),
});

export interface ListedRefusal extends Pick<Objection, 'gate' | 'why'> {
  user: string;
  text: string;
  memories: Pick<Memory, 'id' | 'content'>[];
}

/** The first of these that occurs is a run's exit code. */
const GRAVEST_FIRST = [EXIT.terminated, EXIT.interrupted, EXIT.usage, EXIT.failed, EXIT.locked, EXIT.workLeft];
export const gravest = (codes: number[]): number => GRAVEST_FIRST.find((code) => codes.includes(code)) ?? EXIT.done;

/** What one job of a run has done, over all users. */
export class Tally {
  readonly results: Record<string, number>;
  readonly problems = new Set<string>();
  readonly changes: PlannedChange[] = [];
  readonly refusals: ListedRefusal[] = [];
  /** How many memories have their nearest neighbour at each cosine, in hundredths. 0 stands for "far off". */
  readonly nearest: Record<number, number> = {};
  hasRetired = false;
  nextOffset: number | null = null;
  exitCode: number = EXIT.done;
  private readonly remarks = new Set<string>();
  private readonly summedNotes = new Map<string, { total: number; note: Note }>();

  constructor(
    readonly counters: string[],
    private readonly ownNotes?: Record<string, Note>,
    /** A setback that is only noted. */
    private readonly isExpected?: (error: unknown) => boolean,
  ) {
    this.results = Object.fromEntries([...counters, 'users', 'left_undone', 'parked'].map((name) => [name, 0]));
  }

  count(name: string, amount = 1): void {
    if (amount !== 0) this.results[name] = (this.results[name] ?? 0) + amount;
  }

  note(remark: string): void {
    this.remarks.add(remark);
  }

  /** Adds `amount` to the note with this `key`, which is printed once for all users. */
  addToNote(key: string, amount: number, note: Note): void {
    this.summedNotes.getOrInsert(key, { total: 0, note }).total += amount;
  }

  chart(score = 0): void {
    const bin = binOf(score);
    this.nearest[bin] = (this.nearest[bin] ?? 0) + 1;
  }

  fail(error: unknown): void {
    if (this.isExpected?.(error)) return void this.note('its half of the budget is spent');
    if (this.problems.size < MOST_PROBLEMS) this.problems.add(messageOf(error));
    this.exitCode = gravest([this.exitCode, exitCodeOf(error)]);
  }

  list(change: Change, user: string, hard?: boolean): void {
    this.count('purged_facts_lost', change.lost?.length ?? 0);
    if (change.steps.length === 0) return;
    this.hasRetired ||= change.steps.some(({ action }) => action === 'retire');
    if (change.kind === 'erase')
      this.count('texts_taken_back', change.steps.filter((step) => editOf(step).text).length);
    this.count('memories_restored', change.steps.filter(({ action }) => action === 'restore').length);
    if (hard) this.count('memories_destroyed', change.steps.filter(({ action }) => action === 'retire').length);
    if (this.changes.length < MOST_LISTED_CHANGES) this.changes.push(describe(change, user, hard));
    else this.note(`only the first ${MOST_LISTED_CHANGES} changes are listed`);
  }

  refuse(refusal: Omit<ListedRefusal, 'memories'>, sources: Memory[]): void {
    this.count(`refused_by_${refusal.gate.replace(' ', '_')}`);
    const memories = sources.map(({ id, content }) => ({ id, content }));
    if (this.refusals.length < MOST_LISTED_CHANGES) this.refusals.push({ ...refusal, memories });
  }

  get notes(): string[] {
    const counted = Object.entries({ ...SHARED_NOTES, ...this.ownNotes }).flatMap(([name, note]) => {
      const count = this.results[name];
      return count ? note(count) : [];
    });
    return [...counted, ...this.summedNotes.values().map(({ total, note }) => note(total)), ...this.remarks];
  }
}
