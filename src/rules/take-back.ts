import { idsOf, unique } from '../collections.ts';
import { type Draft, type Edit, edited } from './change.ts';
import { currentOf, type EarlierLine, earlierOf, withEarlier } from './earlier.ts';
import { editBetween } from './edit-between.ts';
import { type Derivation, textKey } from './erasure.ts';
import { type Fate, restsOnLine } from './fate.ts';
import { hashOf, type Memory, type MemoryRef } from './memory.ts';
import { isProtected } from './protection.ts';
import type { JournalEntry } from './reversal.ts';
import { findPrefixByHash } from './text-prefix.ts';

export const EMPTIED = '(taken back, since a memory that it came from was erased)';

export interface Derived {
  erasedIds: Set<string>;
  /** The texts that may hold erased words, by `textKey`. */
  tainted: Set<string>;
  /** All that those texts' memories were ever derived from. */
  lineage: Derivation[];
  journal: JournalEntry[];
  /** Of those memories, their sources, and all that went into them. */
  memories: Map<string, Memory>;
  fates: Map<string, Fate>;
}

/** A memory's last state without erased words. */
interface CleanState {
  content: string;
  edit?: Edit;
  /** Memories that were merged into it from this time on are restored. */
  since: number;
}

interface Reversion extends CleanState {
  /** The hash of the memory's last text without erased words, unless it never had one. */
  cleanHash: string | undefined;
  /** The text that cems wrote, and what somebody has appended to it. */
  writtenText: string;
  appendedText: string;
  /** The memories from which the tainted texts were derived. */
  sourceIds: string[];
}

/**
 * A survivor goes back to its last text without erased words, and any other derived memory is emptied. What was merged
 * into one that is still needed is restored. A superseded memory is not, and keeps its "Earlier" line instead. Memories
 * that are `pinned` stay as they are, and so do those `left`, which somebody has rewritten.
 */
export function planTakeBack(derived: Derived) {
  const { memories, fates } = derived;
  const { reversions, pinned, left } = findReversions(derived);

  /** Earlier releases did not record where the sources of a redone merge went, so their lineage has to tell. */
  const getMergeTargetId = ({ id, retired }: Fate) =>
    retired?.kind === 'undo'
      ? [...reversions].find(([targetId, { sourceIds }]) => targetId !== id && sourceIds.includes(id))?.[0]
      : retired?.into;
  const isSuperseded = (fate: Fate | undefined) => fate?.retired?.kind === 'supersede';
  function isRestored(fate: Fate | undefined, depth = reversions.size): boolean {
    const targetId = fate?.hash && fate.retired && !isSuperseded(fate) && getMergeTargetId(fate);
    if (!targetId || depth === 0 || fate.retired!.at < (reversions.get(targetId)?.since ?? Infinity)) return false;
    return isNeeded(fates.get(targetId), depth - 1);
  }
  const isNeeded = (fate: Fate | undefined, depth?: number) =>
    Boolean(fate && (fate.live || restsOnLine(fate) || isRestored(fate, depth)));

  const findLineSource = indexSupersededTexts(derived);
  const drafts = [...memories.values()].flatMap((memory): Draft | [] => {
    const [fate, reversion] = [fates.get(memory.id), reversions.get(memory.id)];
    if (!reversion) return isRestored(fate) ? { action: 'restore', memory } : [];
    if (reversion.content === EMPTIED)
      return { action: memory.retiredAt === null ? 'retire' : 'edit', memory, content: EMPTIED };
    const action = memory.retiredAt !== null && isNeeded(fate) ? 'restore' : 'edit';
    // A merged memory that is restored brings its own lines back.
    const returningLines = [...memories.values()]
      .filter(({ id }) => id !== memory.id && reversion.sourceIds.includes(id) && isRestored(fates.get(id)))
      .flatMap((source) => earlierOf(source).map(({ text }) => text));
    const findKeptSource = (line: EarlierLine) =>
      returningLines.includes(line.text) ? undefined : findLineSource(line);
    return { action, memory, ...buildRevertedText(memory, reversion, findKeptSource) };
  });
  const destroyed = [...reversions]
    .flatMap(([id, { sourceIds }]) => (isNeeded(fates.get(id)) ? sourceIds : []))
    .filter((id) => fates.get(id)?.hash === null && !isSuperseded(fates.get(id)));
  return { drafts, pinned, left, destroyed: unique(destroyed) };
}

function findReversions({ tainted, lineage, journal, memories }: Derived) {
  const origins = Map.groupBy(lineage, textKey);
  const knownTexts = Map.groupBy(
    lineage.flatMap((text) => [text, text.source]),
    ({ id }) => id,
  );
  const reversions = new Map<string, Reversion>();
  const [pinned, left] = [[] as string[], [] as string[]];

  for (const id of unique(idsOf(lineage.filter((text) => tainted.has(textKey(text)))))) {
    const memory = memories.get(id);
    if (!memory) continue;
    const isLive = memory.retiredAt === null;
    const knownHashes = new Set(knownTexts.get(id)!.map(({ hash }) => hash));
    const writtenText = knownHashes.has(memory.hash) ? memory.content : findPrefixByHash(memory.content, knownHashes);
    if (writtenText === undefined && isLive) left.push(id);
    if (writtenText === undefined) continue;
    const appendedText = memory.content.slice(writtenText.length);
    const writtenHash = appendedText ? hashOf(writtenText) : memory.hash;
    if (!tainted.has(id + writtenHash)) continue;

    const [sourceIds, visitedHashes] = [[] as string[], new Set<string>()];
    let cleanHash: string | undefined = writtenHash;
    while (cleanHash && tainted.has(id + cleanHash) && !visitedHashes.has(cleanHash)) {
      visitedHashes.add(cleanHash);
      const sources: MemoryRef[] = (origins.get(id + cleanHash) ?? []).map(({ source }) => source);
      sourceIds.push(...idsOf(sources));
      cleanHash = sources.find((source) => source.id === id)?.hash;
    }

    // Without the journal's earlier text, the current part can still be proven clean by its hash.
    const current = currentOf({ content: writtenText });
    const isCurrentClean = knownHashes.has(hashOf(current)) && !tainted.has(id + hashOf(current));
    const proven = isCurrentClean ? { content: current, since: Infinity } : undefined;
    const emptied = appendedText ? undefined : { content: EMPTIED, since: 0 };
    const clean = cleanHash ? (findJournaledState(memory, cleanHash, journal) ?? proven) : emptied;
    if (isProtected(memory) && isLive) pinned.push(id);
    else if (!clean) left.push(id);
    else reversions.set(id, { ...clean, cleanHash, writtenText, appendedText, sourceIds });
  }
  return { reversions, pinned, left };
}

/** Returns a survivor's earlier text, and the edit that removes the tags, counts and dates that merges have given it since. */
function findJournaledState(memory: Memory, hash: string, journal: JournalEntry[]): CleanState | undefined {
  let state = memory;
  for (const { kind, steps, at, undoneAt } of journal.toReversed()) {
    const step = steps.find(({ memoryId, action }) => memoryId === memory.id && action === 'edit');
    if (!step || !['merge', 'resolve', 'reflect', 'supersede'].includes(kind)) continue;
    if (!undoneAt) state = edited(state, editBetween(step.after, step.before, state));
    if (step.before.hash === hash && step.earlierText !== null)
      return { content: step.earlierText, edit: editBetween(memory, state), since: at.getTime() - 1 };
  }
  return undefined;
}

/** Returns a function that finds the text, neither erased nor tainted, from which an "Earlier" line was made. */
function indexSupersededTexts({ erasedIds, tainted, lineage, memories }: Derived) {
  const sourcesByLineHash = new Map<string, MemoryRef>();
  for (const { source } of lineage) {
    if (erasedIds.has(source.id) || tainted.has(textKey(source))) continue;
    // The hash of a one-line text identifies its line even after the memory has expired.
    sourcesByLineHash.set(source.hash, source);
    const memory = memories.get(source.id);
    if (memory?.hash !== source.hash) continue;
    for (const text of [currentOf(memory).trim(), ...earlierOf(memory).map((line) => line.text)])
      sourcesByLineHash.set(hashOf(text), source);
  }
  return ({ text }: EarlierLine) => sourcesByLineHash.get(hashOf(text));
}

/** Returns the clean text with the "Earlier" lines that it has gained since from other memories, and with the appended text. */
function buildRevertedText(
  { id }: Memory,
  { content, edit, cleanHash, writtenText, appendedText }: Reversion,
  findLineSource: (line: EarlierLine) => MemoryRef | undefined,
): Pick<Draft, 'content' | 'edit'> {
  const ownLines = earlierOf({ content });
  const gainedLines = earlierOf({ content: writtenText }).filter(
    (line) => findLineSource(line) && !ownLines.some(({ text }) => text === line.text),
  );
  if (gainedLines.length === 0) return { content: content + appendedText, edit };
  const text = withEarlier(currentOf({ content }), [...gainedLines, ...ownLines]);
  // A text with somebody else's words appended gets no lineage, since reverting to its source would drop them.
  if (appendedText) return { content: text + appendedText, edit };
  const from = [{ id, hash: cleanHash! }, ...gainedLines.map((line) => findLineSource(line)!)];
  return { content: text, edit: hashOf(text) === cleanHash ? edit : { ...edit, from } };
}
