import type { Work } from '../../engine/work.ts';
import { hashOf, type MemoryInfo } from '../../rules/memory.ts';
import { stateOf } from '../steps/pairs/record-pairs.ts';
import { listComparable } from '../steps/pairs/rounds.ts';

const MOST_PER_RUN = 5000;

/** The memories that it has not seen as they are, newest first: today's facts must not wait behind an old store's backlog. */
export async function findDue(work: Work<'memories_checked' | 'already_checked'>) {
  const { settings, flags } = work;
  const [marks, space] = await Promise.all([work.marks.read(), work.search.readSpace()]);
  const conditions = [space, settings.CEMS_RECONCILE_THRESHOLD, settings.CEMS_DEDUP_LLM_THRESHOLD];
  /** Another model is a reason to look again only at what the last one left open. */
  function stampOf(memory: MemoryInfo, open: boolean): string {
    return hashOf([conditions, stateOf(work, memory), open && work.modelStamp()].join()).slice(0, 24);
  }
  const isSeen = (memory: MemoryInfo) =>
    marks.get(memory.id)?.stamp === stampOf(memory, marks.get(memory.id)?.open ?? false);

  const all = listComparable(work).reverse();
  const unseen = new Set(all.filter((memory) => flags.fullSweep || !isSeen(memory)));
  work.count('already_checked', all.length - unseen.size);
  if (!work.chat) {
    work.leaveUndone({ noModel: 'missing' }, unseen.size);
    return { memories: [], pending: [], marks, stampOf, isSeen };
  }
  // Not the memories themselves, since a page of those is taken to be in order of age.
  const page = work.page(
    ({ memory }) => unseen.has(memory),
    MOST_PER_RUN,
    all.map((memory) => ({ id: memory.id, memory })),
  );
  work.count('memories_checked', page.length);
  return { memories: page.map(({ memory }) => memory), pending: [], marks, stampOf, isSeen };
}
