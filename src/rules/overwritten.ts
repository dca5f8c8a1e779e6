import type { Memory } from './memory.ts';
import type { JournalEntry } from './reversal.ts';

/**
 * mem0 reads a row and writes all of it back without a lock, so it can put an old text, or a new one with the old date,
 * over a merge that it never saw. Gives the memories that went into this one from that merge on, except superseded ones.
 */
export function overwrittenIn(memory: Memory, journal: JournalEntry[]): string[] {
  const standing = journal.filter(({ undoneAt }) => !undoneAt);
  const own = standing
    .flatMap(({ steps }) => steps)
    .findLast(({ memoryId, action }) => memoryId === memory.id && action === 'edit');
  if (own?.after.hash === memory.hash) return [];
  const isPutBack = ({ memoryId, before, after }: JournalEntry['steps'][number]) =>
    memoryId === memory.id &&
    (['hash', 'createdAt'] as const).some((field) => before[field] === memory[field] && after[field] !== memory[field]);
  const first = standing.findLastIndex(({ steps }) => steps.some(isPutBack));
  const steps =
    first < 0 ? [] : standing.slice(first).flatMap(({ kind, steps }) => (kind === 'supersede' ? [] : steps));
  return steps.flatMap(({ memoryId, into }) => (into === memory.id ? memoryId : []));
}
