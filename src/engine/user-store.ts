import type { Change } from '../rules/change.ts';
import type { Memory, MemoryRef, Pair } from '../rules/memory.ts';
import { readFacts, type Store } from '../store/db/store.ts';
import { type Followed, readErasures, readLineage, recordErasures } from '../store/ledger/erasures.ts';
import { readExemptions } from '../store/ledger/exemptions.ts';
import { readJournal } from '../store/ledger/read-journal.ts';
import { readUserHistory } from '../store/ledger/user-history.ts';
import * as pairs from '../store/ledger/waiting-pairs.ts';
import { type ApplyOptions, applyChanges } from '../store/memories/apply-changes.ts';
import { closeOrphanedConflicts, conflictsOf, openConflictsOf } from '../store/memories/conflicts.ts';
import { findTwins, isUniqueByProject } from '../store/memories/imports.ts';
import { listLive, readMemories } from '../store/memories/memories.ts';
import { readFates, readMergedInto } from '../store/memories/retired.ts';
import { readOrphans, readSummaries, readSummarized } from '../store/memories/summaries.ts';
import { readWithChunks } from '../store/vectors/chunks.ts';
import { findOutdated } from '../store/vectors/reindexing.ts';
import type { VectorWriter } from './vectors/vector-writer.ts';

export type UserStore = ReturnType<typeof userStore>;

/** All that a job's changes can alter of one user's data. A dry run lays `overlay` over exactly this. */
export const userStore = (store: Store, userId: string, options: ApplyOptions, vectors: VectorWriter) => ({
  listLive: () => listLive(store, userId),
  readMemories: (ids: string[]) => readMemories(store, ids),
  readWithChunks: (ids: string[]) => readWithChunks(store, ids),
  readConflicts: async (ids: string[]) => (ids.length > 0 ? conflictsOf(store, ids) : []),
  readOpenConflicts: () => openConflictsOf(store, userId),
  readSummaries: (about?: string[]) => readSummaries(store, userId, about),
  readSummarized: () => readSummarized(store, userId),
  readOrphans: (ids: string[]) => readOrphans(store, ids),
  readFates: (ids: string[]) => readFates(store, ids),
  readMergedInto: (ids: string[]) => readMergedInto(store, ids),
  readErasures: () => readErasures(store, userId),
  readLineage: (ids: string[]) => readLineage(store, ids),
  readJournal: async (memoryIds: string[]) => (memoryIds.length > 0 ? readJournal(store, { memoryIds }) : []),
  readExemptions: () => readExemptions(store, userId),
  readSpace: async () => (await readFacts(store)).vector_space,
  findTwins: async (memories: Memory[]) => (memories.length > 0 ? findTwins(store, memories) : []),
  readHistory: () => readUserHistory(store, userId),
  readWaitingPairs: () => pairs.readWaitingPairs(store, userId),
  isUniqueByProject: () => isUniqueByProject(store),
  /** It holds whatever its source does, one text twice included, and others write to it without a lock. */
  isMirror: store.mirror !== undefined,
  /** The stored memories whose words these hold. */
  originsOf: (memories: MemoryRef[]) => memories,
  findOutdated: (ids: string[]) => findOutdated(store, ids),
  apply: async (changes: Change[], whole = false) =>
    applyChanges(store, changes, {
      ...options,
      whole,
      rowVectors: store.mirror && (await vectors.source.forChanges(changes)),
    }),
  recordErasures: (followed: Followed) => recordErasures(store, userId, followed),

  /** Brings up to date what "cems review" offers, and gives its counts. */
  async updateReview(lookedAt: Pair[], waiting: pairs.WaitingPair[]) {
    await closeOrphanedConflicts(store, userId);
    await pairs.replaceWaitingPairs(store, lookedAt, waiting);
    return pairs.countWaitingPairs(store, userId);
  },

  /** For bookkeeping that only later runs read. */
  save: (write: () => Promise<unknown>) => write(),
});
