// A partition is a set of one user's memories that agree in every partition key. Only those are compared.
import { unique } from '../collections.ts';
import { counted } from '../counted.ts';

/** The values of a memory's partition keys, by key name. A key without a value is absent. */
export type PartitionKeys = ReadonlyMap<string, string>;

const MAX_LISTED_KEYS = 5;
/** Joins the names of keys that differ together, so that no single one keeps the duplicates apart. */
const KEY_SEPARATOR = ' + ';

/** Returns the sorted names of the keys that do not have the same value in all `partitions`. */
export function findDifferingKeys(partitions: PartitionKeys[]): string[] {
  const entries = partitions.flatMap((partition) => [...partition]);
  const differingKeys = [...Map.groupBy(entries, ([name]) => name)].filter(
    ([, group]) => group.length < partitions.length || unique(group.map(([, value]) => value)).length > 1,
  );
  return differingKeys.map(([name]) => name).sort();
}

const serializeWithout = (partition: PartitionKeys, omittedKey?: string) =>
  JSON.stringify([...partition].filter(([name]) => name !== omittedKey).sort());

/** Returns each largest group of indexes into `partitions` whose members differ in `key` alone. */
function groupBySingleKey(partitions: PartitionKeys[]): { key: string; indexes: number[] }[] {
  const indexBySignature = new Map(partitions.map((partition, index) => [serializeWithout(partition), index]));
  const groups = new Map<string, { key: string; indexes: number[] }>();
  for (const [index, partition] of partitions.entries()) {
    for (const key of partition.keys()) {
      const signature = serializeWithout(partition, key);
      const indexWithoutKey = indexBySignature.get(signature);
      const indexes = indexWithoutKey === undefined ? [] : [indexWithoutKey];
      groups.getOrInsert(signature + key, { key, indexes }).indexes.push(index);
    }
  }
  return [...groups.values()].filter(({ indexes }) => indexes.length > 1);
}

/** Counts duplicates by the partition key that keeps them apart. */
export class BlockedDuplicateCounter {
  private readonly counts = new Map<string, number>();

  /** Adds one text, of which each of the distinct `partitions` has a copy. */
  addText(partitions: PartitionKeys[]): void {
    // A union-find forest, whose trees are the partitions that are linked by differences in one key.
    const parents = [...partitions.keys()];
    const findRoot = (start: number) => {
      let index = start;
      while (parents[index] !== index) index = parents[index] = parents[parents[index]!]!;
      return index;
    };
    for (const { key, indexes } of groupBySingleKey(partitions)) {
      this.increment(key, indexes.length - 1);
      for (const index of indexes) parents[findRoot(index)] = findRoot(indexes[0]!);
    }
    const roots = partitions.filter((_, index) => parents[index] === index);
    if (roots.length <= 1) return;
    const combinedKey = findDifferingKeys(roots).slice(0, MAX_LISTED_KEYS).join(KEY_SEPARATOR);
    this.increment(combinedKey || 'metadata', roots.length - 1);
  }

  /** Largest first. */
  getCounts(): { key: string; count: number }[] {
    const counts = Array.from(this.counts, ([key, count]) => ({ key, count }));
    return counts.sort((a, b) => b.count - a.count || a.key.localeCompare(b.key));
  }

  private increment(key: string, amount: number): void {
    this.counts.set(key, (this.counts.get(key) ?? 0) + amount);
  }
}

const quoteKey = (key: string) => `\`${key}\``;

export const describeBlockedDuplicates = (key: string, count: number): string =>
  `${counted(count, 'duplicate')} ${count === 1 ? 'is' : 'are'} kept apart by ${key.split(KEY_SEPARATOR).map(quoteKey).join(' and ')}`;

export function describeUncomparedPartitions(differingKeys: string[]): string {
  const names = differingKeys.slice(0, MAX_LISTED_KEYS).map(quoteKey);
  if (differingKeys.length === 0 || differingKeys.length > MAX_LISTED_KEYS) names.push('other metadata');
  return `memories that differ in ${names.join(' or ')} were not compared with each other`;
}
