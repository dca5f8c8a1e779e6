import { idsOf } from '../../collections.ts';
import { isPaged } from '../../engine/request.ts';
import type { Work } from '../../engine/work.ts';
import { findIdle } from '../steps/retire-idle.ts';

const MOST_EMBEDDED_PER_RUN = 5000;

/** The memories whose vectors are unverified or broken, and those that are idle, with this run's share of them. */
export async function findDue(work: Work<'total_memories' | 'already_current' | 'not_idle'>) {
  const { vectors, flags } = work;
  const live = work.memories.list();
  const ids = vectors.justSwitched ? [] : idsOf(live);
  const outdated = new Set(flags.fullSweep ? ids : await vectors.findOutdated(ids));
  const idle = findIdle(work, 'archive');
  work.count('total_memories', live.length);
  work.count('already_current', ids.length - outdated.size);
  work.count('not_idle', live.length - idle.size);

  // The job's own cap limits only embedding, while --limit and --offset limit archiving too.
  const paged = isPaged(flags);
  const page = work.page((each) => outdated.has(each.id) || (paged && idle.has(each)), MOST_EMBEDDED_PER_RUN);
  return {
    outdated: idsOf(page).filter((id) => outdated.has(id)),
    idle: [...idle],
    page: new Set(paged ? page : idle),
  };
}
