import { idsOf } from '../collections.ts';
import { counted } from '../counted.ts';
import { type MemoryInfo, projectKeyOf } from '../rules/memory.ts';
import {
  BlockedDuplicateCounter,
  describeBlockedDuplicates,
  describeUncomparedPartitions,
  findDifferingKeys,
  type PartitionKeys,
} from '../rules/partition-keys.ts';
import { getPartitionKeys } from '../sources/partition-keys.ts';
import type { Fingerprint } from '../store/vectors/fingerprints.ts';
import type { Run } from './run.ts';

const MAX_SAMPLED_PARTITIONS = 100;

/** Returns one memory of each partition. */
const selectRepresentatives = (memories: MemoryInfo[]) => [
  ...new Map(memories.map((memory) => [projectKeyOf(memory), memory])).values(),
];

export const spansPartitions = (memories: MemoryInfo[]): boolean => selectRepresentatives(memories).length > 1;

/** Tells, in a run's report, what the partition keys of one user kept from being compared. */
export class PartitionReport {
  constructor(
    private readonly run: Run,
    private readonly readFingerprints: (memories: MemoryInfo[]) => Promise<Map<string, Fingerprint>>,
  ) {}

  /** Reports the copies of `chosen` memories in other partitions of `among`, and returns whether there are any. */
  async reportBlockedDuplicates(chosen: MemoryInfo[], among: MemoryInfo[]): Promise<boolean> {
    if (chosen.length === 0 || !spansPartitions(among)) return false;
    const fingerprints = await this.readFingerprints(among);
    const getWording = ({ id, hash }: MemoryInfo) => fingerprints.get(id)?.wording ?? hash;
    const chosenWordings = new Set(chosen.map(getWording));
    const copySets = [...Map.groupBy(among, getWording)]
      .flatMap(([wording, copies]) => (chosenWordings.has(wording) ? [selectRepresentatives(copies)] : []))
      .filter(({ length }) => length > 1);
    if (copySets.length === 0) return false;

    const [counter, keysById] = [new BlockedDuplicateCounter(), await this.readPartitionKeys(copySets.flat())];
    for (const copies of copySets) counter.addText(copies.flatMap(({ id }) => keysById.get(id) ?? []));
    for (const { key, count } of counter.getCounts()) {
      this.run.tally.count('duplicates_blocked', count);
      this.run.tally.addToNote(`blocked by ${key}`, count, (total) => describeBlockedDuplicates(key, total));
    }
    return true;
  }

  /** Reports that no partition of `memories` has a similar pair, and names the keys between the partitions. */
  async reportNoSimilarPair(memories: MemoryInfo[]): Promise<void> {
    const keysById = await this.readPartitionKeys(selectRepresentatives(memories).slice(0, MAX_SAMPLED_PARTITIONS));
    const description = describeUncomparedPartitions(findDifferingKeys([...keysById.values()]));
    this.run.tally.addToNote(
      description,
      1,
      (userCount) => `${counted(userCount, 'user')} with nothing to judge within a partition; ${description}`,
    );
  }

  private async readPartitionKeys(memories: MemoryInfo[]): Promise<Map<string, PartitionKeys>> {
    const { store, settings } = this.run;
    return (
      (await store.mirror?.readPartitionKeys(idsOf(memories))) ??
      new Map(memories.map((memory) => [memory.id, getPartitionKeys(memory, settings.CEMS_SOURCE)]))
    );
  }
}
