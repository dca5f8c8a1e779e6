import { afterStep, type Change, isAsPlanned, type Step } from './change.ts';
import { type Conflict, type ExplainedMove, moveConflicts } from './conflict-moves.ts';
import type { Memory } from './memory.ts';

/** `raced`: a memory changed since the plan. `collided`: another live memory has the new text. `blocked`: the source cannot take it. */
export type Outcome = 'applied' | 'raced' | 'collided' | 'blocked';

/** What a change does to each of its memories, and to their conflicts. */
export interface Effect {
  change: Change;
  steps: { step: Step; before: Memory; after: Memory }[];
  moves: ExplainedMove[];
}

/** Gives nothing if the memories and conflicts, as they are now, are no longer what the change was planned on. */
export function effectOf(change: Change, memories: Map<string, Memory>, conflicts: Map<string, Conflict>) {
  const current = (step: Step) => (step.action === 'create' ? step.memory : memories.get(step.memory.id)) as Memory;
  const isAs = (planned: Memory, now?: Memory) => now && isAsPlanned(planned, now, change.kind);
  const stands =
    change.steps.every((step) => isAs(step.memory, current(step))) &&
    (change.requires ?? []).every((memory) => isAs(memory, memories.get(memory.id)));
  const moves = stands && moveConflicts(change, conflicts);
  if (!moves) return undefined;
  const steps = change.steps.map((step) => ({ step, before: current(step), after: afterStep(step, change, current) }));
  return { change, steps, moves };
}

const MOST_MEMORIES = 200;

/** Cuts changes, in order, into groups that can share a short transaction: no memory appears twice in one. */
export function inTransactions<T>(changes: readonly T[], memoryIds: (change: T) => string[]): T[][] {
  const groups: T[][] = [];
  let seen = new Set<string>();
  for (const change of changes) {
    const ids = memoryIds(change);
    if (groups.length === 0 || seen.size + ids.length > MOST_MEMORIES || ids.some((id) => seen.has(id))) {
      groups.push([]);
      seen = new Set();
    }
    groups.at(-1)?.push(change);
    for (const id of ids) seen.add(id);
  }
  return groups;
}
