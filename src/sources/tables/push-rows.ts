import { isDeepStrictEqual } from 'node:util';
import { idsOf, unique } from '../../collections.ts';
import { codeOf } from '../../errors.ts';
import { editOf, heirOf, plannedMemoriesOf } from '../../rules/change.ts';
import type { Effect } from '../../rules/effect.ts';
import type { Memory } from '../../rules/memory.ts';
import { Setback, VectorsWanted } from '../../store/db/mirror.ts';
import { query, type Store } from '../../store/db/store.ts';
import { readRecords, recordRows } from '../pull.ts';
import { dropsErasedWords, readSaved, saveRows } from '../saved-rows.ts';
import { nameIn } from './catalog.ts';
import type { Layout, Move, Row } from './layout.ts';
import { datesOf, rewritten, type Saved, stampsOf } from './rewrite-row.ts';
import { asText } from './row-vectors.ts';
import { deleteRows, insertRows, keyOf, rewriteRows, selectRows, stored, vectorIn, withVector } from './rows.ts';

/** What becomes of one memory's row. */
interface Write {
  memory: Memory;
  from?: Row;
  to?: Row;
  /** False if the row holds erased words. */
  saves: boolean;
  move?: Move;
}

/** Makes changes in the application's table, provided that its rows are still those that were last pulled. */
export async function pushRows(
  transaction: Store,
  layout: Layout,
  effects: Effect[],
  vectors: Map<string, Float32Array>,
) {
  const steps = effects.flatMap(({ steps }) => steps);
  // Otherwise a delete that waits for a replaced row would miss the new one.
  if (layout.replacesRows && steps.some(({ step }) => step.action === 'edit'))
    await query(transaction)`lock table ${nameIn(layout.table)} in share row exclusive mode`;
  const rows = await lockRows(transaction, layout, effects);
  const returning = steps.filter(({ step }) => step.action === 'edit' || step.action === 'restore');
  const saved = await readSaved<Omit<Saved, 'hash' | 'staleVectors'>>(
    transaction,
    idsOf(returning.map(({ after }) => after)),
  );

  const wanted = new Set<string>();
  const vectorFor = (input: string) => {
    if (!vectors.has(input)) wanted.add(input);
    return asText(vectors.get(input) ?? new Float32Array());
  };
  const writes: Write[] = [];
  for (const effect of effects) writes.push(...(await plan(effect, { transaction, layout, rows, saved, vectorFor })));
  if (wanted.size > 0) throw new VectorsWanted([...wanted]);

  const needed = (input: string) => {
    if (!vectors.has(input)) throw new VectorsWanted([input]);
    return vectorFor(input);
  };
  await write(transaction, layout, writes, needed).catch((error) => {
    // A value that does not fit its column, or a constraint of the application's.
    throw /^2[23]/.test(codeOf(error)) ? new Setback('blocked') : error;
  });
}

/** The rows of the live memories that these changes depend on, by memory. */
async function lockRows(transaction: Store, layout: Layout, effects: Effect[]): Promise<Map<string, Row>> {
  const ids = unique(idsOf(effects.flatMap(({ change }) => plannedMemoriesOf(change))));
  const mirrored = await readRecords(transaction, ids);
  const keys = mirrored.map(({ key }) => key);
  const found = await selectRows(transaction, layout, keys, { withVectors: true, lock: true });
  const byKey = new Map(found.map((row) => [row.key, row]));
  if (mirrored.some(({ key, version }) => byKey.get(key)?.version !== version)) throw new Setback('raced');
  return new Map(
    mirrored.map(({ id, key }) => [id, { columns: byKey.get(key)!.columns, children: byKey.get(key)!.children }]),
  );
}

interface Planning {
  transaction: Store;
  layout: Layout;
  rows: Map<string, Row>;
  saved: Map<string, Saved[]>;
  vectorFor(input: string): string;
}

async function plan({ change, steps }: Effect, { transaction, layout, rows, saved, vectorFor }: Planning) {
  const rowsOf = (some: Effect['steps']) => some.flatMap(({ before }) => rows.get(before.id) ?? []);
  const involved = rowsOf(steps);
  // Read once, since a reflection writes hundreds of rows for thousands, and its transaction may not idle.
  let read: ReturnType<typeof stampsOf> | undefined;
  const stamps = () => (read ??= stampsOf(layout, involved));
  const heirs = Map.groupBy(steps, ({ step }) => (step.action === 'retire' && step.into) || '');
  const keyOfMemory = (id: string) => {
    if (rows.has(id)) return keyOf(layout, rows.get(id)!);
    const made = steps.find(({ step, after }) => step.action === 'create' && after.id === id);
    return made && keyOf(layout, newRow(made.after));
  };
  const beside = involved.map((row) => keyOf(layout, row));

  /** A new row takes its walls from a row that it stands for. */
  function newRow({ id, teamId }: Memory): Row {
    const first = steps.find(({ before }) => before.teamId === teamId && rows.has(before.id));
    const sibling = first && rows.get(first.before.id);
    if (!sibling) throw new Setback('blocked');
    const withId = (columns: Row['columns']) => ({ ...columns, [layout.keys.at(-1)!]: id });
    return { columns: withId(sibling.columns), children: sibling.children.map(withId) };
  }

  const writes: Write[] = [];
  for (const each of steps) {
    const { step, before, after } = each;
    const [from, own] = [rows.get(before.id), saved.get(before.id) ?? []];
    const saves = !dropsErasedWords(change.kind, step);
    if (step.action === 'keep' || (!from && after.retiredAt !== null)) continue;
    if (step.action === 'retire') {
      const heir = keyOfMemory(heirOf(step) ?? (step.summarized ? change.requires?.[0]?.id : undefined) ?? '');
      writes.push({ memory: before, from, saves, move: { key: keyOf(layout, from!), heir } });
      continue;
    }
    const back = step.action === 'restore' ? own[0] : undefined;
    const start = step.action === 'create' ? newRow(after) : (back?.row ?? from);
    if (!start || !fits(layout, start)) throw new Setback('blocked');
    const had = step.action === 'create' ? '' : (back?.dates ?? datesOf(before));
    const absorbed = rowsOf(heirs.get(after.id) ?? []);
    const fitting = own.filter(({ row }) => fits(layout, row));
    const next = await rewritten(start, each, had, { transaction, layout, saved: fitting, involved, absorbed, stamps });

    // A row keeps its vector, or gets one that it had, for as long as the application would embed the same.
    const earlier = fitting.flatMap(({ row, staleVectors }) => (staleVectors ? [] : row));
    const lender = [from ?? [], earlier].flat().find((row) => layout.embeds(row) === layout.embeds(next));
    const hasNone = vectorIn(layout, next) === undefined;
    const to = hasNone
      ? next
      : withVector(layout, next, lender ? (vectorIn(layout, lender) ?? null) : vectorFor(layout.embeds(next)));
    const isReworded = before.hash !== after.hash;
    const then = back ?? (isReworded && change.undoes ? own.find(({ hash }) => hash === after.hash) : undefined);
    // A name that has left the text must leave the application's other tables too. An undo has its own record of those.
    const mayLoseWords =
      isReworded &&
      (change.undoes
        ? steps.length === 1
        : change.kind !== 'summarize' && (absorbed.length === 0 || editOf(step).from));
    const move =
      then || mayLoseWords
        ? {
            key: keyOf(layout, to),
            text: mayLoseWords ? after.content : undefined,
            back: then && { saved: then.links, staleVectors: then.staleVectors, beside },
          }
        : undefined;
    if (!isDeepStrictEqual(from, to)) writes.push({ memory: before, from, to, saves, move });
  }
  return writes;
}

const fits = ({ table }: Layout, { columns }: Row) =>
  stored(table).length === Object.keys(columns).length && stored(table).every(({ name }) => name in columns);

async function write(transaction: Store, layout: Layout, writes: Write[], vectorFor: (input: string) => string) {
  const { table, child, links, replacesRows } = layout;
  const isUpdate = ({ from, to }: Write) => from && to && !replacesRows;
  const others = writes.filter((each) => !isUpdate(each));
  const removed = others.flatMap(({ from }) => (from ? keyOf(layout, from) : []));
  const inserted = others.flatMap(({ to }) => to ?? []);
  const moves = writes.flatMap(({ move }) => move ?? []);
  const linked = moves.length > 0 ? await links?.follow(transaction, moves, vectorFor) : undefined;

  await deleteRows(transaction, layout, removed);
  await rewriteRows(
    transaction,
    layout,
    writes.filter(isUpdate).map(({ from, to }) => [from!, to!]),
  );
  await insertRows(
    transaction,
    table,
    inserted.map(({ columns }) => columns),
  );
  if (child)
    await insertRows(
      transaction,
      child,
      inserted.flatMap(({ children }) => children),
    );

  await saveRows(
    transaction,
    writes.flatMap(({ memory, from, saves }) => {
      const key = from && keyOf(layout, from);
      return key && saves ? { memory, key, saved: { row: from, dates: datesOf(memory), links: linked?.get(key) } } : [];
    }),
  );
  const owners = new Map(writes.flatMap(({ memory, to }) => (to ? [[keyOf(layout, to), memory.id] as const] : [])));
  const written = await selectRows(transaction, layout, [...owners.keys()]);
  // A trigger or a rule of the application's may have dropped the write, and a key that came back may still be another memory's.
  const [taken] = await query(transaction)`
    with removed as (delete from cems_rows where key = any(${removed}))
    select from cems_rows where key = any(${writes.flatMap(({ from, to }) => (from ? [] : keyOf(layout, to!)))})`;
  if (taken || written.length < owners.size) throw new Setback('blocked');
  await recordRows(
    transaction,
    written.map(({ key, version }) => ({ key, version, memory_id: owners.get(key) })),
  );
}
