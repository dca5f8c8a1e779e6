import { allFinished, idsOf, slices } from '../../collections.ts';
import { counted } from '../../counted.ts';
import type { Work } from '../../engine/work.ts';
import { CemsError, EXIT } from '../../errors.ts';
import { canAgeOut, isIdle, tripsBrake, whySpared } from '../../rules/ageing.ts';
import type { Change, SummaryItem } from '../../rules/change.ts';
import { disputedIn } from '../../rules/conflict-moves.ts';
import type { Memory, MemoryInfo } from '../../rules/memory.ts';
import { statingSummaries } from '../../rules/summary.ts';

const SETTINGS = { prune: 'CEMS_STALE_DAYS', archive: 'CEMS_ARCHIVE_DAYS' } as const;
type Kind = keyof typeof SETTINGS;

const MOST_BRAKED_QUIETLY = 100;

const spared = (why: string) => (count: number) => `${counted(count, 'idle memory')} spared: ${why}`;
export const AGEING_NOTES = {
  spared_user_away: spared('their user is away, or was for part of that time; --force retires them'),
  spared_use_unknown: spared('they come from a tool that does not record use; --force retires them'),
  spared_by_brake: spared("the brake lets at most half of a user's memories age out in 30 days; --force lifts it"),
  held_for_summary: (count: number) => `${counted(count, 'stale memory')} held for want of a summary line`,
  spared_in_conflict: spared('each is a side of an open conflict; "cems review" decides those'),
};

type Ageing = Work<keyof typeof AGEING_NOTES>;

const hasAgedOut = ({ settings, now }: Work, kind: Kind, memory: MemoryInfo) =>
  canAgeOut(memory, settings.CEMS_PROTECTED_CATEGORIES) && isIdle(memory, settings[SETTINGS[kind]], now);

export const findIdle = (work: Work, kind: Kind) =>
  new Set(work.memories.list().filter((memory) => hasAgedOut(work, kind, memory)));

/**
 * Retires idle memories that have had their chance, or that a summary states. The brake sees all of them, however few
 * are in this run's page. One that `needsLine` goes only if a summary states it. Gives how many went.
 */
export async function retireIdle(
  work: Ageing,
  kind: Kind,
  idle: MemoryInfo[],
  page: Set<MemoryInfo>,
  needsLine = (_: MemoryInfo) => false,
) {
  const days = work.settings[SETTINGS[kind]];
  if (days === null) work.note(`${SETTINGS[kind]} is off, so nothing is retired for its age`);
  if (days === null || idle.length === 0) return 0;

  const summaries = await work.memories.readSummaries();
  const disputed = disputedIn(await work.memories.readConflicts(idsOf(idle)));
  const summaryIds = new Set(summaries.map(({ memory }) => memory.id));
  const free = idle.filter(({ id }) => !disputed.has(id) && !summaryIds.has(id));
  work.count('spared_in_conflict', idle.filter(({ id }) => disputed.has(id)).length);

  // What is destroyed cannot come back, so it must not rest on a line that an edit of a live memory would take away.
  const going = new Set(idsOf(free.filter((memory) => page.has(memory))));
  const lasts = ({ sources, stated }: SummaryItem) =>
    sources.every(({ id }) => !work.memories.get(id) || (going.has(id) && stated?.includes(id)));
  const summaryOf = statingSummaries(summaries, work.flags.hard ? lasts : undefined);
  const lacking = free.filter((memory) => !summaryOf(memory));
  work.count('held_for_summary', lacking.filter((memory) => needsLine(memory) && page.has(memory)).length);
  const unstated = lacking.filter((memory) => !needsLine(memory));
  const unspared = new Set(work.flags.force ? unstated : spare(work, kind, days, unstated));
  const due = free.filter((memory) => page.has(memory) && (summaryOf(memory) || unspared.has(memory)));

  const reason = `neither updated nor shown for ${days} days`;
  const changeFor = (memory: Memory): Change => {
    const summary = summaryOf(memory);
    return {
      kind,
      reason,
      steps: [{ action: 'retire', memory, summarized: Boolean(summary) }],
      requires: summary && [summary],
    };
  };
  let retired = 0;
  for (const some of slices(due, 1000)) {
    const memories = (await work.memories.read(some)).filter((memory) => hasAgedOut(work, kind, memory));
    const outcomes = await allFinished(memories.map((memory) => work.apply(changeFor(memory))));
    work.count('changes_dropped', some.length - memories.length);
    retired += outcomes.filter((outcome) => outcome === 'applied').length;
  }
  return retired;
}

/** Gives the memories that neither a pause, unknown use nor the brake spares. */
function spare(work: Ageing, kind: Kind, days: number, idle: MemoryInfo[]): MemoryInfo[] {
  const { user, now } = work;
  const due = idle.filter((memory) => {
    const why = whySpared(memory, days, user.pauses, now);
    if (why) work.count(`spared_${why}`);
    return !why;
  });
  if (!tripsBrake(due.length, user.liveCount, user)) return due;
  work.count('spared_by_brake', due.length);
  if (due.length > MOST_BRAKED_QUIETLY) {
    const message = `The brake held: ${due.length} of ${user.name}'s ${user.liveCount} memories would be retired for their age, so none were. Check ${SETTINGS[kind]} and the clock, preview with --dry-run --force, then run with --force.`;
    work.leaveUndone(new CemsError(message, EXIT.workLeft), due.length);
  }
  return [];
}
