import { editOf } from '../../rules/change.ts';
import type { Effect } from '../../rules/effect.ts';
import type { Memory } from '../../rules/memory.ts';
import type { Store } from '../../store/db/store.ts';
import { type Layout, type Path, type Row, rawIn, textIn, timeOf, withRawIn, withTextIn } from './layout.ts';

/** A row as it was, with the state of its memory then. */
export interface Saved {
  hash: string;
  dates: string;
  row: Row;
  staleVectors: boolean;
  links?: unknown;
}

export const datesOf = ({ createdAt, saidAt }: Memory): string => `${createdAt} ${saidAt}`;

interface Rewriting {
  transaction: Store;
  layout: Layout;
  /** The memory's earlier rows, newest first. */
  saved: Saved[];
  /** The rows of the whole change, and those of them that are retired into this one. */
  involved: Row[];
  absorbed: Row[];
  /** Those of the involved rows. */
  stamps(): Map<number | undefined, string>;
}

/** By time, the words in which the first of these rows that has it writes it, microseconds included. */
export function stampsOf(layout: Layout, rows: Row[]) {
  const stamps = rows.flatMap((row) => {
    const { created, updated } = layout.fields(row);
    return [textIn(row, created) ?? [], textIn(row, updated) ?? []].flat();
  });
  return new Map(stamps.reverse().map((stamp) => [timeOf(stamp), stamp]));
}

/**
 * Gives a row the text and dates of the step's memory, and leaves all else as the application has it. A state that the
 * memory has had before is taken from the row of that time, so that an undo is exact.
 */
export async function rewritten(row: Row, { step, after }: Effect['steps'][number], had: string, given: Rewriting) {
  const { transaction, layout, saved, involved, absorbed, stamps } = given;
  const { text, created, updated, derived = [] } = layout.fields(row);
  const copy = (into: Row, from: Row, paths: (Path | undefined)[]) =>
    paths.reduce((result, path) => (path ? withRawIn(result, path, rawIn(from, path)) : result), into);
  const alike = saved.filter(({ hash }) => hash === after.hash);
  const exact = alike.find(({ dates }) => dates === datesOf(after));
  let result = row;

  if (textIn(row, text) !== after.content) {
    const whole = absorbed.length > 0 && editOf(step).from === undefined;
    const sources = whole ? absorbed : involved;
    result = await layout.derive(withTextIn(row, text, after.content), after.content, { sources, whole }, transaction);
    const earlier = exact ?? alike[0];
    if (earlier) result = copy(result, earlier.row, [text, ...derived]);
  }

  if (had === datesOf(after)) return result;
  if (exact) return copy(result, exact.row, [created, updated]);
  if (!after.isDated) return result;
  const own = stampsOf(layout, [row]);
  const stamp = (time: number) => own.get(time) ?? stamps().get(time) ?? new Date(time).toISOString();
  if (created) result = withTextIn(result, created, stamp(after.createdAt));
  const touched = step.action === 'create' ? 0 : (timeOf(textIn(row, updated)) ?? (created ? Infinity : 0));
  return updated && touched < after.saidAt ? withTextIn(result, updated, stamp(after.saidAt)) : result;
}
