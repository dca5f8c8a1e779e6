import { allFinished } from '../../collections.ts';
import type { Work } from '../../engine/work.ts';
import { condenseMemories } from '../../models/tasks/condense-memories.ts';
import { chooseReflections } from '../../rules/condensed.ts';
import { hasEarlier } from '../../rules/earlier.ts';
import type { Memory } from '../../rules/memory.ts';
import { type Condenser, condense } from '../steps/condense.ts';

const task = condenseMemories('reflection');

/** Each category goes apart. Through an outage or a spent budget the project waits as a whole, and this gives nothing. */
export async function condenseObservations(work: Work, observations: Memory[], liveHashes: Set<string>) {
  const choose: Condenser['choose'] = (sources, items) =>
    chooseReflections(sources, items, (hash) => liveHashes.has(hash));
  // An item could not say which of its facts an earlier line is about.
  const plain = observations.filter((memory) => !hasEarlier(memory));
  const categories = [...Map.groupBy(plain, ({ category }) => category).values()];
  const parts = (
    await allFinished(categories.map((group) => condense(work, { task, choose, fewest: 2, most: 100 }, group)))
  ).flat();
  for (const { reply } of parts) {
    if ('noModel' in reply || ('failed' in reply && work.chat?.isOutage(reply.failed)))
      return work.leaveUndone(reply, observations.length);
  }
  return parts;
}
