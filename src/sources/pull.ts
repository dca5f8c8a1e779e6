import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import { byId, idsOf, slices, unique } from '../collections.ts';
import { hasEarlier } from '../rules/earlier.ts';
import type { Memory } from '../rules/memory.ts';
import type { Pulled } from '../store/db/mirror.ts';
import { json, query, type Store, transact, uuids } from '../store/db/store.ts';
import { markUnverified } from '../store/ledger/source.ts';
import { insertMemories, readMemories, recordAges, replaceMemories } from '../store/memories/memories.ts';
import { reapplyRetirements, rehashReformatted, resetReturnedMemories } from '../store/mirror/returned-rows.ts';
import { lockMirror } from '../store/mirror/tombstone-expiry.ts';
import {
  createTombstones,
  findTombstonedIds,
  markTombstonesReplaced,
  removeTombstones,
} from '../store/mirror/tombstones.ts';
import { reopenForConsolidation } from '../store/vectors/reindexing.ts';
import type { Adapter } from './adapter.ts';
import { asMemory, entryOf, ownerOf, userIdOf } from './as-memory.ts';
import { identify } from './identify.ts';
import { matchTombstones } from './match-tombstones.ts';

const ANALYZE_FROM = 1000;

/** Brings a mirror up to date. Each step is a transaction that looks at its rows again, so a kill or a push may come between. */
export async function pull(store: Store, adapter: Adapter, signal?: AbortSignal): Promise<Pulled> {
  const alone = (work: (transaction: Store) => Promise<void>) =>
    transact(store, async (transaction) => {
      signal?.throwIfAborted();
      await lockMirror(transaction);
      await work(transaction);
    });
  const { gone, changed } = await adapter.differences(store);
  // First, so that the rows that follow a reset do not hide it.
  if (gone.length > 0)
    await alone(async (transaction) => createTombstones(transaction, await stillGone(transaction, adapter, gone)));
  for (const [index, keys] of [...slices(changed, adapter.pageSize)].entries()) {
    await alone((transaction) => takeIn(transaction, adapter, keys, gone));
    // Plans that were made for empty tables would scan them for every row.
    if (keys.length >= ANALYZE_FROM && Number.isInteger(Math.log2(index + 1))) await analyze(store);
  }
  if (changed.length > 2 * adapter.pageSize) await analyze(store);
  const counts = await query(store)<{ why: string; count: number }>`
    select left_alone as why, count(*)::int from cems_rows where left_alone is not null group by 1 order by 2 desc, 1`;
  return { leftAlone: Object.fromEntries(counts.map(({ why, count }) => [why, count])) };
}

const analyze = (store: Store) =>
  query(
    store,
  )`analyze cems_rows, cems_ages, memory_documents (id, user_id, deleted_at), memory_chunks (id, document_id)`;

async function stillGone(transaction: Store, adapter: Adapter, keys: string[]): Promise<string[]> {
  const gone = new Set(keys);
  for (const page of slices(keys, adapter.pageSize))
    for (const { key } of await adapter.read(transaction, page)) gone.delete(key);
  return [...gone];
}

async function takeIn(transaction: Store, adapter: Adapter, keys: string[], goneKeys: string[]): Promise<void> {
  const run = query(transaction);
  const found = (await adapter.read(transaction, keys)).map((row) => ({ ...row, entry: entryOf(row) }));
  // A key that has passed to another owner, as after a reset, is not the same memory.
  const held = await run<{ key: string; owner: string }>`
    select key, (select user_id from memory_documents where id = memory_id) as owner from cems_rows
    where key = any(${keys}) and memory_id is not null`;
  const owners = new Map(found.map(({ key, entry }) => [key, typeof entry === 'string' ? null : userIdOf(entry)]));
  await createTombstones(
    transaction,
    held.flatMap(({ key, owner }) => (owners.has(key) && owners.get(key) !== owner ? key : [])),
  );
  const { isFiles } = transaction.mirror!;
  const returned = await matchTombstones(
    transaction,
    found.flatMap(({ key, entry }) => (typeof entry === 'string' ? [] : { key, entry })),
    isFiles,
  );
  if (returned.size > 0)
    await recordRows(
      transaction,
      Array.from(returned, ([key, id]) => ({ key, version: '', memory_id: id })),
    );
  const rows = await identify(transaction, found);
  const entries = rows.flatMap(({ entry, id }) => (typeof entry === 'string' ? [] : { entry, id: id! }));
  const tombstonedIds = await findTombstonedIds(transaction, idsOf(entries));
  if (tombstonedIds.size > 0) await removeTombstones(transaction, [...tombstonedIds]);
  const known = await readMemories(transaction, idsOf(entries));
  // Of two undated copies the older stays, and in a file that should be the first.
  const start = Date.now() - entries.length;
  const memories = entries.map(({ entry, id }, index) => asMemory(entry, id, known.get(id), start + index));
  const isUnchanged = (memory: Memory, before: Memory) =>
    isDeepStrictEqual({ ...memory, updatedAt: before.updatedAt }, before);
  const changed = memories.filter((memory) => known.has(memory.id) && !isUnchanged(memory, known.get(memory.id)!));
  const added = memories.filter(({ id }) => !known.has(id));

  const users = [...byId(entries.map(({ entry }) => ({ id: userIdOf(entry), name: ownerOf(entry) }))).values()];
  await run`
    insert into users (id, username, api_key_hash, api_key_prefix)
    select id, name, '!', 'no-key' from jsonb_to_recordset(${json(users)}) as u(id uuid, name text) on conflict do nothing`;
  await insertMemories(transaction, added);
  await replaceMemories(transaction, changed);
  const returnedIds = idsOf(changed).filter((id) => known.get(id)!.retiredAt !== null);
  if (returnedIds.length > 0) await resetReturnedMemories(transaction, returnedIds);
  const editedIds = idsOf(changed.filter(({ id, hash }) => known.get(id)!.hash !== hash));
  if (isFiles) await followFileEdits(transaction, { added, changed, known, goneKeys });
  else if (editedIds.length + returnedIds.length > 0)
    await reapplyRetirements(transaction, [...editedIds, ...returnedIds]);
  await recordAges(transaction, memories);
  await recordRows(
    transaction,
    rows.map(({ key, version, entry, id }) => ({
      key,
      version,
      ...(typeof entry === 'string' ? { left_alone: entry } : { memory_id: id }),
    })),
  );
  await renewChunks(transaction, adapter, memories, known);
}

interface FileEdits {
  added: Memory[];
  changed: Memory[];
  /** The `changed` memories as they were before the pull. */
  known: Map<string, Memory>;
  goneKeys: string[];
}

/** An item keeps its memory only while it keeps its normalized text. After any other edit, it is `added` in place of one that is gone. */
async function followFileEdits(transaction: Store, { added, changed, known, goneKeys }: FileEdits): Promise<void> {
  await followRenames(
    transaction,
    changed.filter(({ id, project }) => known.get(id)!.project !== project),
  );
  await rehashReformatted(
    transaction,
    changed
      .map(({ id, hash, content }) => ({
        id,
        oldHash: known.get(id)!.hash,
        newHash: hash,
        byteCount: Buffer.byteLength(content),
      }))
      .filter(({ oldHash, newHash }) => oldHash !== newHash),
  );
  if (added.length > 0)
    await markTombstonesReplaced(transaction, goneKeys, unique(added.flatMap(({ project }) => project ?? [])));
}

/** What was merged into a memory moves with it, so that no trace of an erased heading stays. */
async function followRenames(transaction: Store, moved: Memory[]): Promise<void> {
  if (moved.length === 0) return;
  await query(transaction)`
    with recursive merged (id, project) as (
      select * from jsonb_to_recordset(${json(moved.map(({ id, project }) => ({ id, project })))}) as m(id uuid, project text)
      union select memory_id, project from cems_retired join merged on into_id = id)
    update memory_documents d set source_ref = m.project from merged m where d.id = m.id and deleted_at is not null`;
}

/** The vector of a text with earlier lines is not copied, since such a memory is compared by its current part. */
async function renewChunks(transaction: Store, adapter: Adapter, memories: Memory[], known: Map<string, Memory>) {
  const copied = adapter.copyVectors ? memories.filter((memory) => !hasEarlier(memory)) : [];
  const edited = memories.filter(({ id, hash }) => known.has(id) && known.get(id)!.hash !== hash);
  const stale = uuids(idsOf([...copied, ...edited]).filter((id) => known.has(id)));
  if (known.size > 0) {
    await query(transaction)`delete from memory_chunks where document_id = any(${stale})`;
    await reopenForConsolidation(transaction, sql`id = any(${stale})`);
    if (adapter.vectors) await markUnverified(transaction, [...known.keys()]);
  }
  if (copied.length > 0) await adapter.copyVectors?.(transaction, idsOf(copied));
}

export interface RowRecord {
  key: string;
  version: string;
  memory_id?: string;
  left_alone?: string;
}

export const recordRows = (transaction: Store, rows: RowRecord[]) => query(transaction)`
  insert into cems_rows select * from jsonb_populate_recordset(null::cems_rows, ${json(rows)})
  on conflict (key) do update set version = excluded.version, memory_id = excluded.memory_id, left_alone = excluded.left_alone`;

export const readRecords = (store: Store, memoryIds: string[]) => query(store)<{
  id: string;
  key: string;
  version: string;
}>`
  select memory_id as id, key, version from cems_rows where memory_id = any(${uuids(memoryIds)})`;
