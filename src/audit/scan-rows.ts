import { atMost, slices } from '../collections.ts';
import type { Progress } from '../engine/request.ts';
import { sketchOf } from '../pairs/sketch.ts';
import { wordingKey } from '../rules/copies.ts';
import { projectKeyOf } from '../rules/memory.ts';
import { isBeingWritten, isEntityPage, SUMMARY_CATEGORY } from '../rules/protection.ts';
import type { SkipReasons } from './coverage.ts';
import type { Partition } from './partitions.ts';
import { AuditStatistics } from './statistics.ts';
import type { LeftAlone, Seen, Survey } from './survey.ts';

export interface AuditObserver {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

/** A memory without its text and vector. `id` is its key in the store. */
export interface ComparedMemory {
  id: string;
  memoryId: string;
  /** One object for all memories of a partition. */
  partition: Partition;
  wording: string;
  sketch: Int32Array;
  length: number;
}

const PAGE_SIZE = 500;

/** Returns why `row` cannot be compared, or undefined if it can. */
function getSkipReason(row: Seen | LeftAlone): string | undefined {
  if ('why' in row) return row.why;
  if (row.memory.category === SUMMARY_CATEGORY) return 'category summaries';
  if (isEntityPage(row.memory)) return 'entity pages';
  if (isBeingWritten(row.memory, Date.now())) return 'still being written';
  return row.vector ? undefined : 'without a usable vector';
}

/** Reads every row once, and keeps no text. */
export async function scanRows(survey: Survey, { signal, onProgress }: AuditObserver) {
  const statistics = new AuditStatistics(survey.files !== undefined);
  const compared: ComparedMemory[] = [];
  const partitions = new Map<string, Partition>();
  const skipReasons: SkipReasons = new Map();
  const userNames = new Map<string, string>();
  /** The keys of skipped rows, whose user is unknown, are under `undefined`. */
  const keysByUser = new Map<string | undefined, string[]>();

  function addMemory({ key, memory, vector, userName, getPartitionKeys }: Seen): void {
    const { id: memoryId, userId, content } = memory;
    if (userName !== undefined) userNames.set(userId, userName);
    if (skipReasons.get(key) !== undefined) return;
    const partition = partitions.getOrInsertComputed(projectKeyOf(memory), (id) => ({
      id,
      userId,
      keys: getPartitionKeys(),
    }));
    compared.push({
      id: key,
      memoryId,
      partition,
      wording: wordingKey(memory),
      sketch: sketchOf(vector!),
      length: content.length,
    });
  }

  let done = 0;
  await atMost(2, [...slices(survey.keys, PAGE_SIZE)], async (keys) => {
    signal?.throwIfAborted();
    for (const row of await survey.read(keys)) {
      await statistics.addRow(row);
      skipReasons.set(row.key, getSkipReason(row));
      keysByUser.getOrInsert('memory' in row ? row.memory.userId : undefined, []).push(row.key);
      if ('memory' in row) addMemory(row);
    }
    done += keys.length;
    onProgress?.({ task: 'read memories', done, total: survey.keys.length });
  });
  return { statistics, compared, partitions, skipReasons, userNames, keysByUser };
}
