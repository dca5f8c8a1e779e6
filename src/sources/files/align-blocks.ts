import { diffArrays } from 'diff';
import type { Block } from './format.ts';

/**
 * What is stored of a block. It holds no text. A slot without a digest is the position of a retired item. An absent slot
 * is the position of a block that has left the file, and may return with another branch.
 */
export type Slot = [digest: string | null, key?: string | null, isAbsent?: true];

export interface Part {
  key?: string;
  block?: Block;
  /** Set, instead of `block`, for an absent slot. */
  absentDigest?: string;
}

/** Past this many insertions and deletions, items keep their keys but retired items lose their positions. */
const MAX_EDIT_LENGTH = 2000;

/**
 * Merges a file's `blocks`, whose digests are `digests`, with the `slots` that were stored for it. An item that matches
 * no slot gets no key, and a slot that matches no block becomes absent.
 */
export function alignBlocks(blocks: Block[], digests: string[], slots: Slot[]): Part[] {
  const presentDigests = slots.flatMap(([digest, , isAbsent]) => (digest && !isAbsent ? digest : []));
  const isUnchanged = presentDigests.join() === digests.join();
  const isCompared = ([digest, , isAbsent]: Slot) => digest !== null && !(isAbsent && isUnchanged);
  const storedDigests = slots.filter(isCompared).map(([digest]) => digest!);
  const runs = diffArrays(storedDigests, digests, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { added: true, removed: false, count: digests.length },
    { added: false, removed: true, count: storedDigests.length },
  ];

  const parts: Part[] = [];
  const itemDigests = new Map<Part, string>();
  let [slotIndex, blockIndex] = [0, 0];
  const pushSlot = ([digest, key]: Slot) => parts.push({ key: key ?? undefined, absentDigest: digest ?? undefined });
  function pushBlock(key?: string | null): void {
    const part = { block: blocks[blockIndex], key: key ?? undefined };
    parts.push(part);
    if (part.block!.item) itemDigests.set(part, digests[blockIndex]!);
    blockIndex++;
  }
  function skipUncomparedSlots(): void {
    while (slotIndex < slots.length && !isCompared(slots[slotIndex]!)) pushSlot(slots[slotIndex++]!);
  }

  skipUncomparedSlots();
  for (const [runIndex, { added, removed, count }] of runs.entries()) {
    for (let step = 0; step < count; step++) {
      if (added) {
        pushBlock();
        continue;
      }
      const slot = slots[slotIndex++]!;
      if (removed) pushSlot(slot);
      else pushBlock(slot[1]);
      // A retired item that followed a replaced block follows its replacement.
      const isReplaced = removed && step === count - 1 && runs[runIndex + 1]?.added;
      if (!isReplaced) skipUncomparedSlots();
    }
    if (added) skipUncomparedSlots();
  }
  const absentKeys = new Set(slots.flatMap(([, key, isAbsent]) => (isAbsent && key) || []));
  return reassignMovedKeys(parts, itemDigests, absentKeys);
}

/**
 * Gives each moved item the key of a slot with its digest that matched no block. Of identical items, those that were
 * present keep their keys before one of the `absentKeys` returns.
 */
function reassignMovedKeys(parts: Part[], itemDigests: Map<Part, string>, absentKeys: Set<string>): Part[] {
  const wasPresent = ({ key }: Part) => key !== undefined && !absentKeys.has(key);
  const unmatched = parts.filter(({ key, absentDigest }) => key && absentDigest);
  const presentFirst = unmatched.toSorted((a, b) => Number(wasPresent(b)) - Number(wasPresent(a)));
  const candidates = Map.groupBy(presentFirst, ({ absentDigest }) => absentDigest!);
  const consumed = new Set<Part>();
  for (const [part, digest] of itemDigests) {
    const slot = part.key ? undefined : candidates.get(digest)?.shift();
    if (!slot) continue;
    part.key = slot.key;
    consumed.add(slot);
  }
  for (const [part, digest] of itemDigests) {
    const slot = wasPresent(part) ? undefined : candidates.get(digest)?.shift();
    if (slot && wasPresent(slot)) [part.key, slot.key] = [slot.key, part.key];
  }
  return parts.filter((part) => !consumed.has(part));
}
