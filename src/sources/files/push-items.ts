import { relative } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { idsOf, unique } from '../../collections.ts';
import { heirOf, plannedMemoriesOf } from '../../rules/change.ts';
import type { Effect } from '../../rules/effect.ts';
import { hashOf } from '../../rules/memory.ts';
import { type Planned, Setback } from '../../store/db/mirror.ts';
import { query, type Store, uuids } from '../../store/db/store.ts';
import { readRecords, recordRows } from '../pull.ts';
import { dropsErasedWords, readSaved, saveRows } from '../saved-rows.ts';
import { type Document, type Edit, edited, wallOf } from './document.ts';
import { versionOf } from './entries.ts';
import type { Block } from './format.ts';
import type { Shelf } from './shelf.ts';

interface Saved {
  block: Block;
  heir?: string;
  /** The digest of its file before the change. */
  file: string;
}

/** A heading's words may be erased, so only their digest is kept. */
const withoutContext = (block: Block): Block => ({
  ...block,
  item: { ...block.item!, context: [wallOf(block.item!)] },
});

/** Where each of these memories is, or was. */
async function locate(transaction: Store, shelf: Shelf, ids: string[]) {
  const rows = await readRecords(transaction, ids);
  const [live, saved] = [new Map(rows.map((row) => [row.id, row])), await readSaved<Saved>(transaction, ids)];
  const keyOf = (id: string) => (live.get(id) ?? saved.get(id)?.[0])?.key ?? '';
  const documents = await shelf.holding(transaction, ids.map(keyOf));
  const parts = [...new Set(documents.values())].flatMap((document) => document.parts);
  const blocks = new Map(parts.map(({ key, block }) => [key, block]));

  /** Null takes the memory out of its file. */
  function editFor(id: string, text: string | null): Edit & { id: string } {
    const own = saved.get(id) ?? [];
    const earlier =
      own.find(({ hash }) => text !== null && hash === hashOf(text)) ?? (live.has(id) ? undefined : own[0]);
    return { id, key: keyOf(id), text, earlier: earlier?.block, heir: live.has(id) ? undefined : own[0]?.heir };
  }
  const byFile = <E extends Edit>(edits: E[]) =>
    Array.from(Map.groupBy(edits, ({ key }) => documents.get(key)?.name ?? '').values(), (own) => ({
      before: documents.get(own[0]!.key) as Document | undefined,
      edits: own,
    }));
  const digests = new Map(Array.from(new Set(documents.values()), (each) => [each, hashOf(each.name + each.text)]));
  const digestAt = (key: string) => digests.get(documents.get(key)!)!;
  return { live, keyOf, blocks, editFor, byFile, digestAt };
}

/**
 * Whether the file is again as it was before these went, as after a `git checkout`. They would then stand twice.
 * A `digest` that the file also had after they went proves nothing: a second run can repeat the states of a first.
 */
async function wasPutBack(transaction: Store, ids: string[], digest: string): Promise<boolean> {
  const found = await query(transaction)`
    select from cems_saved where saved ->> 'file' = ${digest}
    having bool_or(memory_id = any(${uuids(ids)}))
      or max(seq) <= (select max(seq) from cems_saved where memory_id = any(${uuids(ids)}))`;
  return found.length > 0;
}

/** Journals changes for their files, provided that those are still as they were last read. */
export async function pushItems(transaction: Store, shelf: Shelf, effects: Effect[]): Promise<void> {
  const ids = unique(idsOf(effects.flatMap(({ change }) => plannedMemoriesOf(change))));
  const { live, keyOf, blocks, editFor, byFile, digestAt } = await locate(transaction, shelf, ids);
  for (const { key, version } of live.values()) {
    const item = blocks.get(key)?.item;
    if (!item || !version.startsWith(versionOf(item))) throw new Setback('raced');
  }

  const steps = effects.flatMap(({ change: { kind }, steps }) => steps.map((each) => ({ ...each, kind })));
  const altered = steps.filter(({ step, before, after }) =>
    live.has(before.id)
      ? after.retiredAt !== null || after.hash !== before.hash
      : after.retiredAt === null && step.action !== 'keep',
  );
  const edits = altered.map(({ after }) => editFor(after.id, after.retiredAt === null ? after.content : null));
  for (const { before, edits: own } of byFile(edits)) {
    const after = before && edited(before, own);
    const returning = own.filter(({ id }) => !live.has(id));
    if (returning[0] && (await wasPutBack(transaction, idsOf(returning), digestAt(returning[0].key))))
      throw new Setback('blocked');
    if (!after || !(await shelf.promise(transaction, before, after, returning))) throw new Setback('blocked');
    const items = new Map(after.parts.map(({ key, block }) => [key, block?.item]));
    if (own.some(({ key, text }) => text !== null && !items.get(key))) throw new Setback('blocked');
    // One that comes back under a renamed heading has another project than the mirror's, and so is read again.
    const isMoved = ({ key, earlier }: Edit) => !blocks.get(key) && wallOf(earlier!.item!) !== wallOf(items.get(key)!);
    await recordRows(
      transaction,
      own.flatMap((edit) =>
        edit.text === null
          ? []
          : { key: edit.key, version: isMoved(edit) ? '' : versionOf(items.get(edit.key)!), memory_id: edit.id },
      ),
    );
  }
  await query(
    transaction,
  )`delete from cems_rows where key = any(${edits.flatMap(({ key, text }) => (text === null ? key : []))})`;
  await saveRows(
    transaction,
    altered.flatMap(({ step, before: memory, kind }) => {
      const [key, heir] = [keyOf(memory.id), keyOf(heirOf(step) ?? '') || undefined];
      if (!live.has(memory.id) || dropsErasedWords(kind, step)) return [];
      return { memory, key, saved: { block: withoutContext(blocks.get(key)!), heir, file: digestAt(key) } };
    }),
  );
}

/** What a dry run's plan would do to each file, as `patch -p1` takes it. */
export async function previewItems(transaction: Store, shelf: Shelf, plan: Planned[]) {
  const { editFor, byFile } = await locate(transaction, shelf, idsOf(plan));
  return byFile(plan.map(({ id, text }) => editFor(id, text))).flatMap(({ before, edits }) => {
    if (!before) return [];
    const after = edited(before, edits) ?? edits.reduce((now, edit) => edited(now, [edit]) ?? now, before);
    const near = relative('.', before.path);
    const name = near.startsWith('..') ? before.name : near;
    const patch = createTwoFilesPatch(`a/${name}`, `b/${name}`, before.text, after.text);
    return after.text === before.text ? [] : { file: before.path, diff: patch.slice(patch.indexOf('--- ')) };
  });
}
