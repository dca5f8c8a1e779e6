import type { Slot } from './align-blocks.ts';

interface SlottedFile {
  name: string;
  slots: Slot[];
}

const listItemDigests = ({ slots }: SlottedFile) => new Set(slots.flatMap(([digest, key]) => (key && digest) || []));

/** Returns the former name of each of the `addedFiles` that holds at least half of the items of one of the `missingFiles`. */
export function findRenames(missingFiles: SlottedFile[], addedFiles: SlottedFile[]): Map<string, string> {
  const items = missingFiles.flatMap((file) =>
    Array.from(listItemDigests(file), (digest) => ({ digest, formerName: file.name })),
  );
  const itemsByDigest = Map.groupBy(items, ({ digest }) => digest);
  const unclaimed = Map.groupBy(items, ({ formerName }) => formerName);
  const formerNames = new Map<string, string>();
  for (const file of addedFiles) {
    const sharedItems = [...listItemDigests(file)].flatMap((digest) => itemsByDigest.get(digest) ?? []);
    const [best] = [...Map.groupBy(sharedItems, ({ formerName }) => formerName)]
      .filter(([formerName, { length }]) => length * 2 >= (unclaimed.get(formerName)?.length ?? Infinity))
      .sort(([, a], [, b]) => b.length - a.length);
    if (!best) continue;
    formerNames.set(file.name, best[0]);
    unclaimed.delete(best[0]);
  }
  return formerNames;
}
