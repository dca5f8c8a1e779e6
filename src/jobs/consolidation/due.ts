import type { Work } from '../../engine/work.ts';
import { hashOf, type MemoryInfo } from '../../rules/memory.ts';
import { DAY, isBeingWritten } from '../../rules/protection.ts';
import { type Due, stateOf } from '../steps/pairs/record-pairs.ts';
import { listComparable } from '../steps/pairs/rounds.ts';

const RECENT = 7 * DAY;
const MOST_PER_RUN = 5000;

type Counter =
  'memories_checked' | 'already_checked' | 'never_checked' | 'still_being_written' | 'users_without_memories';

/** The memories that are recent or were left open, and have changed since they were last looked at. */
export async function findDue(work: Work<Counter>): Promise<Due> {
  const { now, settings, flags } = work;
  const [marks, space] = await Promise.all([work.marks.read(), work.search.readSpace()]);
  // If this first run fails, the next must still look as far back.
  if (work.marks.since === null) await work.marks.saveSince(now - RECENT);
  const since = Math.min(now - RECENT, work.marks.since ?? now);

  const { CEMS_DEDUP_AUTOMERGE: mode, CEMS_DEDUP_AUTOMERGE_THRESHOLD: high, CEMS_DEDUP_LLM_THRESHOLD: low } = settings;
  const conditions = [space, mode, high, low].join();
  /** Everything that a memory's outcome depends on, apart from its neighbours. A new neighbour is due itself. */
  function stampOf(memory: MemoryInfo): string {
    return hashOf(conditions + work.modelStamp() + stateOf(work, memory)).slice(0, 24);
  }

  const all = listComparable(work);
  const inView = (memory: MemoryInfo) =>
    flags.fullSweep || Math.max(memory.createdAt, memory.updatedAt) >= since || marks.get(memory.id)?.open;
  const pending = new Set(all.filter((memory) => inView(memory) && marks.get(memory.id)?.stamp !== stampOf(memory)));
  const memories = work.page((memory) => flags.fullSweep || pending.has(memory), MOST_PER_RUN, all);
  const neverChecked = all.filter((memory) => !inView(memory) && !marks.has(memory.id)).length;
  work.count('memories_checked', memories.length);
  work.count('never_checked', neverChecked);
  work.count('already_checked', flags.fullSweep ? 0 : all.length - pending.size - neverChecked);
  work.count('still_being_written', work.memories.list().filter((memory) => isBeingWritten(memory, now)).length);
  work.count('users_without_memories', Number(all.length === 0));
  return { memories, pending: [...pending], marks, stampOf };
}
