import { derivedId, type Memory, projectKeyOf } from '../rules/memory.ts';
import { isProtected } from '../rules/protection.ts';
import type { Store } from '../store/db/store.ts';
import { findAgedOut, findHistories, findTwins, type History, type Incoming } from '../store/memories/imports.ts';
import { readMemories } from '../store/memories/memories.ts';

/** A record with what the store knows of it: the memory of its id, and the live one with its text. */
export type Found = History & { record: Incoming; byId?: Memory; byText?: Memory; agedOutSince?: number };

export async function lookUp(store: Store, batch: Incoming[]): Promise<Found[]> {
  const memories = batch.map(({ memory }) => memory);
  let histories = await findHistories(store, batch);
  // One user's memories, imported for another, need ids of their own: the same ones each time.
  const owners = new Map(memories.toReversed().map(({ id, userId }) => [id, userId]));
  const borrowed = memories.filter(({ id, userId }, index) => (histories[index]!.idOwner ?? owners.get(id)) !== userId);
  for (const memory of borrowed) memory.id = derivedId(memory.userId + memory.id);
  if (borrowed.length > 0) histories = await findHistories(store, batch);

  const byText = await findTwins(store, memories);
  const byId = histories.map(({ memoryId, idOwner }, index) => memoryId ?? (idOwner && memories[index]!.id));
  const storedIds = [...byText, ...byId].filter((id) => id !== null);
  const stored = await readMemories(store, storedIds);
  const gone = memories.filter((_, index) => histories[index]!.textGone && !byText[index]);
  const agedOut = await findAgedOut(store, gone);
  return batch.map((record, index) => ({
    ...histories[index]!,
    record,
    byId: stored.get(byId[index] ?? ''),
    byText: stored.get(byText[index] ?? ''),
    agedOutSince: agedOut.get(record.memory.hash + projectKeyOf(record.memory)),
  }));
}

export const isKnown = ({ idOwner, lastHash }: Found) => Boolean(idOwner ?? lastHash);
export const lastSaid = ({ lastHash, lastSaidAt, byId }: Found) =>
  lastHash ? (lastSaidAt ?? 0) : (byId?.updatedAt ?? Infinity);

/** A text that its id has had before is new only with a later date. Any other is, unless it has an earlier one. */
export function bringsNewText(found: Found): boolean {
  const { record, byId, lastHash, textSeen } = found;
  if ([lastHash, byId?.hash].includes(record.memory.hash) || !(lastHash ?? byId)) return false;
  if (!textSeen) return (record.saidAt ?? Infinity) >= lastSaid(found);
  return (record.saidAt ?? 0) > ((record.countsShowings ? byId?.updatedAt : lastSaid(found)) || Infinity);
}

/** Only a memory that says no more than its id last did can be rewritten without loss. */
export const mayRewrite = ({ record, lastHash, standsForOthers }: Found, stored: Memory) =>
  !isProtected(stored) &&
  !standsForOthers &&
  stored.hash === (lastHash ?? stored.hash) &&
  projectKeyOf(stored) === projectKeyOf(record.memory);
