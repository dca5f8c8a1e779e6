import { BlockedDuplicateCounter, findDifferingKeys, type PartitionKeys } from '../rules/partition-keys.ts';

export interface Partition {
  id: string;
  userId: string;
  keys: PartitionKeys;
}

/** Counts the copies of a wording that are in different partitions of one user, by the key that keeps them apart. */
export function countBlockedDuplicates(memories: { partition: Partition; wording: string }[]) {
  const counter = new BlockedDuplicateCounter();
  for (const copies of Map.groupBy(memories, ({ partition, wording }) => partition.userId + wording).values()) {
    const partitions = new Set(copies.map(({ partition }) => partition));
    if (partitions.size > 1) counter.addText(Array.from(partitions, ({ keys }) => keys));
  }
  return counter.getCounts();
}

/** Returns the sorted names of the keys that divide some user's memories. */
export function findDividingKeys(partitions: Iterable<Partition>): string[] {
  const partitionsOfUsers = Map.groupBy(partitions, ({ userId }) => userId).values();
  return [...new Set(partitionsOfUsers.flatMap((group) => findDifferingKeys(group.map(({ keys }) => keys))))].sort();
}
