import { yieldToEventLoop } from '../collections.ts';
import { derivedId, hashOf, type Memory, newMemory, projectKeyOf } from '../rules/memory.ts';
import { GATE_RULES, isAmong, isPin } from '../rules/protection.ts';
import type { Incoming } from '../store/memories/imports.ts';
import type { CheckedFile } from './check-file.ts';
import { joinCopy } from './copies.ts';
import type { ImportRecord } from './record.ts';

/** What an import must know of the store that it writes to. */
export interface Destination {
  ownerOf(named?: string): string;
  /** Gives a record a scope and team that the store can hold. */
  adaptScope(record: ImportRecord): ImportRecord;
  resolveProject(record: ImportRecord, userId: string): ImportRecord['project'];
  /** The store can hold one live memory with each key. */
  textKeyOf(memory: Memory): string;
  protectedCategories: string[];
}

const BATCH = { records: 1000, characters: 4_000_000 };

/** A file's records in batches, each joined with its exact copies in the file. An unknown date is 0. */
export async function* readBatches(file: CheckedFile, destination: Destination): AsyncGenerator<Incoming[]> {
  const { ownerOf, adaptScope, resolveProject, textKeyOf, protectedCategories } = destination;
  const now = Date.now();
  function memoryOf(record: ImportRecord): Memory {
    const {
      user,
      foreignId: _,
      legacyProject: __,
      content,
      createdAt = 0,
      updatedAt = 0,
      ...fields
    } = adaptScope(record);
    const userId = ownerOf(user);
    const project = resolveProject(record, userId);
    return newMemory(userId, content, { ...fields, project, createdAt, updatedAt, activeAt: updatedAt || now });
  }

  // Of exact copies the first stays, so the best protected go first. The retired go last, lest a live copy seem deleted.
  function rankOf({ retiredAt, category = '', tags = [] }: ImportRecord): number {
    if (retiredAt) return 4;
    if (isAmong([GATE_RULES], category)) return 0;
    if (tags.some(isPin)) return 1;
    return isAmong(protectedCategories, category) ? 2 : 3;
  }
  const [ranks, seen, repeated] = [new Set<number>(), new Set<string>(), new Set<string>()];
  for await (const { record } of file.records()) {
    await yieldToEventLoop();
    ranks.add(rankOf(record));
    const key = textKeyOf(memoryOf(record));
    if (!record.retiredAt) (seen.has(key) ? repeated : seen).add(key);
  }
  async function* byRank() {
    for (const rank of [...ranks].sort())
      for await (const { where, record } of file.records()) {
        await yieldToEventLoop();
        if (rankOf(record) === rank) yield { where, record, own: memoryOf(record) };
      }
  }

  const joined = new Map<string, Memory>();
  for await (const { own } of repeated.size > 0 ? byRank() : []) {
    const key = textKeyOf(own);
    if (repeated.has(key) && !own.retiredAt)
      joined.set(
        key,
        joinCopy(joined.get(key) ?? { ...own, content: '', shortContent: null }, own, protectedCategories),
      );
  }

  const usedIds = new Set<string>();
  let [batch, characters] = [[] as Incoming[], 0];
  for await (const { where, record, own } of byRank()) {
    const copies = !own.retiredAt && joined.get(textKeyOf(own));
    const memory = copies ? joinCopy(own, copies, protectedCategories) : own;
    const undated = memory.activeAt === now;
    const id = record.id ?? idFor(record, memory, usedIds);
    batch.push({
      memory: { ...memory, id: id ?? memory.id },
      where,
      digest: digestOf(memory, record.id, undated),
      hasId: id !== undefined,
      saidAt: record.updatedAt,
      countsShowings: record.shown !== undefined,
      undated,
    });
    characters += record.content.length;
    if (batch.length < BATCH.records && characters < BATCH.characters) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Digests are stored, so a field that `Memory` gains must be left out here. */
function digestOf(
  { saidAt: _, saidSince: __, isDated: ___, shortContent: ____, snippetNoise: _____, ...memory }: Memory,
  id: string | undefined,
  undated: boolean,
): string {
  return hashOf(JSON.stringify({ ...memory, id, content: '', activeAt: undated })).slice(0, 20);
}

/** The UUID by which a record without one is known again, if it can be. */
function idFor({ foreignId, createdAt }: ImportRecord, memory: Memory, used: Set<string>): string | undefined {
  if (memory.retiredAt) return derivedId(memory.userId + memory.retiredAt + memory.content);
  // Any two files number their rows alike, so a number names a memory only together with its date.
  const isNumber = /^\d+$/.test(foreignId ?? '');
  if (!foreignId || (isNumber && !createdAt)) return undefined;
  const id = derivedId(`${projectKeyOf(memory)}id:${foreignId}${isNumber ? ` ${createdAt}` : ''}`);
  if (used.has(id)) return undefined;
  used.add(id);
  return id;
}
