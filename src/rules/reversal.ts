import { type Change, type ConflictMove, isByAPerson, type Step, type SummaryItem } from './change.ts';
import { editBetween, type Snapshot } from './edit-between.ts';
import type { EmbeddedText, Memory } from './memory.ts';
import { isProtected } from './protection.ts';
import { shortId } from './short-id.ts';

interface JournalStep {
  memoryId: string;
  action: Step['action'];
  into: string | null;
  before: Snapshot;
  after: Snapshot;
  earlierText: string | null;
  earlierShortText: string | null;
  earlierItems: SummaryItem[] | null;
  earlierSpace: number;
}

export interface JournalEntry {
  id: string;
  runId: string;
  job: string;
  userId: string;
  kind: string;
  reason: string | null;
  score: number | null;
  conflicts: ConflictMove[];
  sealed: boolean;
  at: Date;
  undoneAt: Date | null;
  steps: JournalStep[];
}

/**
 * The change that takes a journaled one back, or the reason why there is none. It needs the memories as they are
 * now, their earlier texts, and the journal of each.
 */
export function reverseOf(
  entry: JournalEntry,
  memories: Map<string, Memory>,
  texts: Map<string, EmbeddedText>,
  journals: Map<string, JournalEntry[]>,
): Change | string {
  if (entry.kind === 'erase') return 'it took back erased words, which were not kept';
  if (entry.sealed) return 'one of its memories has been destroyed, or erased and purged';
  const steps = entry.steps.map((step) => {
    const memory = memories.get(step.memoryId);
    if (!memory) return 'one of its memories has been destroyed';
    const journal = journals.get(memory.id) ?? [];
    const at = journal.findIndex(({ id }) => id === entry.id);
    const later = journal.slice(at + 1).filter(({ undoneAt }) => !undoneAt);
    const earlier = journal.slice(0, at).flatMap(({ steps }) => steps);
    const retirement = earlier.findLast(({ memoryId, action }) => memoryId === memory.id && action === 'retire');
    const home = entry.kind === 'undo' ? (retirement?.into ?? undefined) : undefined;
    return overtaken(entry, step, memory, later) ?? reverseStep(step, memory, texts.get(memory.id), home);
  });
  const obstacle = steps.find((step) => typeof step === 'string');
  if (obstacle) return obstacle;
  // A conflict that was simply removed would be found again.
  const earlier = ({ from }: ConflictMove) => (entry.kind === 'conflict' ? 'dismissed' : from);
  return {
    kind: 'undo',
    reason: `undoes a ${entry.kind} of run ${shortId(entry.runId)}`,
    undoes: { id: entry.id, kind: entry.kind },
    steps: steps as Step[],
    conflicts: entry.conflicts.map((move) => ({ ...move, from: move.to, to: earlier(move) })),
    exempts: exemptionsAfter(entry),
  };
}

/** What keeps a job from redoing its change. Memories that come back are exempted as any restored one is. */
function exemptionsAfter({ kind, steps }: JournalEntry): Change['exempts'] {
  const [action, from] = kind === 'summarize' ? (['keep', 'summary'] as const) : (['edit', 'rewrite'] as const);
  const ids = steps.filter((step) => step.action === action).map(({ memoryId }) => memoryId);
  return isByAPerson(kind) || kind === 'amend' ? undefined : { ids, from };
}

/** Later decisions that leave no mark on a memory's text. */
function overtaken(entry: JournalEntry, { action }: JournalStep, memory: Memory, later: JournalEntry[]) {
  const name = `memory ${shortId(memory.id)}`;
  const isPinning = ({ kind }: JournalEntry) => kind === 'pin' || kind === 'unpin';
  const tookIn = ({ steps }: JournalEntry) => steps.some(({ into }) => into === memory.id);
  const retiredIt = ({ at }: JournalEntry) => Math.abs(at.getTime() - (memory.retiredAt ?? at.getTime())) <= 1;
  if (isPinning(entry) && later.some(isPinning)) return `${name} has been pinned or unpinned since`;
  if ((action === 'create' || action === 'restore') && later.some(tookIn)) return `${name} has taken in others since`;
  const ours = [entry, ...later.filter(({ kind }) => kind === 'undo')];
  return action === 'retire' && !ours.some(retiredIt) ? `${name} has been restored and deleted again since` : undefined;
}

function reverseStep(step: JournalStep, memory: Memory, text?: EmbeddedText, home?: string): Step | string {
  const live = memory.retiredAt === null;
  const name = `memory ${shortId(memory.id)}`;
  if (step.action === 'keep') return { action: 'keep', memory };
  if (step.action === 'retire') return { action: live ? 'keep' : 'restore', memory };
  if (memory.hash !== step.after.hash) return `${name} has been edited since`;
  const removes = step.action !== 'edit';
  if (!live) return removes ? { action: 'keep', memory } : `${name} has been retired since`;
  if ((removes || text) && isProtected(memory) && !isProtected({ ...memory, ...step.after }))
    return `${name} has been pinned since`;
  // What had come back rests again on any line that cites it.
  if (removes) return { action: 'retire', memory, home, summarized: step.action === 'restore' };
  const edit = { ...editBetween(step.after, step.before, memory), items: step.earlierItems ?? undefined, text };
  return { action: 'edit', memory, edit };
}
