import { type Change, type ConflictMove, type ConflictStatus, isAgeing, orderedPair, pairKey } from './change.ts';

export interface Conflict {
  a: string;
  b: string;
  status: ConflictStatus;
  explanation: string;
}

export type ExplainedMove = ConflictMove & { explanation: string };

/** The sides of the open ones. */
export const disputedIn = (conflicts: Iterable<Conflict>): Set<string> =>
  new Set([...conflicts].flatMap(({ a, b, status }) => (status === 'open' ? [a, b] : [])));

/**
 * The moves that a change asks for, and those that follow from what it retires: a conflict goes over to the survivor,
 * or closes. `conflicts` is brought up to date. Gives nothing if a conflict is no longer as the change found it.
 */
export function moveConflicts(change: Change, conflicts: Map<string, Conflict>): ExplainedMove[] | undefined {
  const statusOf = (a: string, b: string) => conflicts.get(pairKey(a, b))?.status ?? null;
  const asked = (change.conflicts ?? []).filter(({ a, b, from }) => statusOf(a, b) === from);
  // An undo or an erasure leaves alone a conflict that has been decided since, and does the rest.
  if (asked.length < (change.conflicts?.length ?? 0) && !['undo', 'erase'].includes(change.kind)) return undefined;

  const moves: ExplainedMove[] = [];
  const move = (a: string, b: string, to: ConflictStatus | null, explanation: string) => {
    moves.push({ ...orderedPair(a, b), from: statusOf(a, b), to, explanation });
    if (to) conflicts.set(pairKey(a, b), { a, b, status: to, explanation });
    else conflicts.delete(pairKey(a, b));
  };
  for (const { a, b, to } of asked) move(a, b, to, conflicts.get(pairKey(a, b))?.explanation ?? change.reason);

  // What disagreed with a replaced fact need not disagree with the new one.
  const passesOn = change.kind !== 'supersede';
  const successors = new Map(
    change.steps.flatMap((step) =>
      step.action === 'retire' ? [[step.memory.id, passesOn ? step.into : undefined]] : [],
    ),
  );
  const successorOf = (id: string) => (successors.has(id) ? successors.get(id) : id);
  const touched =
    successors.size > 0 ? [...conflicts.values()].filter(({ a, b }) => successors.has(a) || successors.has(b)) : [];
  // Age decides no conflict.
  if (isAgeing(change.kind) && touched.some(({ status }) => status === 'open')) return undefined;
  for (const { a, b, status, explanation } of touched) {
    if (status === 'resolved') continue;
    if (status === 'open') move(a, b, 'resolved', explanation);
    const [nextA, nextB] = [successorOf(a), successorOf(b)];
    if (nextA && nextB && nextA !== nextB && !statusOf(nextA, nextB)) move(nextA, nextB, status, explanation);
  }
  return moves;
}

/** Several moves of one conflict, as the single move that they add up to. */
export function netMoves(moves: ExplainedMove[]): ExplainedMove[] {
  const net = new Map<string, ExplainedMove>();
  for (const move of moves) {
    const key = pairKey(move.a, move.b);
    net.set(key, { ...move, from: (net.get(key) ?? move).from });
  }
  return [...net.values()];
}
