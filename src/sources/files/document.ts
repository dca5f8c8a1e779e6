// A file as a list of blocks, in which a retired item keeps its place. An undo puts it back there, in any order.
import { diffArrays } from 'diff';
import { derivedId, hashOf } from '../../rules/memory.ts';
import type { Block, Format, Item } from './format.ts';
import { markdown } from './markdown.ts';
import { memoryGraph } from './memory-graph.ts';

/** What is stored of a block. It holds no text. A slot without a digest is the place of a retired item. */
export type Slot = [digest: string | null, key?: string];

export interface Part {
  key?: string;
  block?: Block;
}

export interface Document {
  name: string;
  path: string;
  text: string;
  format: Format;
  parts: Part[];
}

const MOST_ALIGNED_EDITS = 2000;

const digestOf = ({ raw, item }: Block) => hashOf(item ? `item ${item.text}` : raw.trim()).slice(0, 12);

export const slotsOf = ({ parts }: Document): Slot[] =>
  parts.map(({ key, block }) => (key ? [block ? digestOf(block) : null, key] : [digestOf(block!)]));

/** Items keep the keys that they had in `slots`, wherever they have moved, and retired ones their places. */
export function readDocument(name: string, path: string, text: string, slots: Slot[] = []): Document {
  const format = /\.jsonl?$/i.test(path) || /^\uFEFF?\s*\{\s*"/.test(text) ? memoryGraph : markdown;
  const blocks = format.split(text);
  const digests = blocks.map(digestOf);
  const before = slots.flatMap(([digest]) => digest ?? []);
  const runs = diffArrays(before, digests, { maxEditLength: MOST_ALIGNED_EDITS }) ?? [
    { added: true, removed: false, count: digests.length },
    { added: false, removed: true, count: before.length },
  ];

  const [parts, moved] = [[] as Part[], [] as Slot[]];
  let [slot, block] = [0, 0];
  const passRetired = () => {
    while (slots[slot]?.[0] === null) parts.push({ key: slots[slot++]![1] });
  };
  passRetired();
  for (const [runIndex, { added, removed, count }] of runs.entries()) {
    for (let step = 0; step < count; step++) {
      if (removed) moved.push(slots[slot]!);
      else parts.push({ block: blocks[block++], key: added ? undefined : slots[slot]![1] });
      if (added) continue;
      slot++;
      // A retired item that followed a replaced block follows its replacement.
      if (!(removed && step === count - 1 && runs[runIndex + 1]?.added)) passRetired();
    }
    if (added) passRetired();
  }

  const [free, taken] = [Map.groupBy(moved, ([digest]) => digest!), new Set(slots.map(([, key]) => key))];
  const repeats = new Map<string, number>();
  // The same for the same file, so that an audit names the ids that a first pull gives.
  function newKey(digest: string): string {
    for (;;) {
      const key = derivedId([name, digest, repeats.get(digest) ?? 0].join());
      repeats.set(digest, (repeats.get(digest) ?? 0) + 1);
      if (!taken.has(key)) return key;
    }
  }
  for (const part of parts) {
    const digest = part.block?.item && !part.key && digestOf(part.block);
    if (digest) part.key = free.get(digest)?.shift()?.[1] ?? newKey(digest);
  }
  return { name, path, text, format, parts };
}

/** A retired item that is to come back, or a live one that is to go or to have another text. */
export interface Edit {
  key: string;
  /** Null takes it out. */
  text: string | null;
  /** The form that it had with this text, or failing that its last. */
  earlier?: Block;
  /** For one that comes back: the item that it had gone into. It belongs beside that, whatever their heading is called now. */
  heir?: string;
}

/** Gives nothing unless the result reads back as exactly these edits, with every other item where it was. */
export function edited(document: Document, edits: Edit[]): Document | undefined {
  const { format } = document;
  const byKey = new Map(edits.map((edit) => [edit.key, edit]));
  const items = new Map(document.parts.map(({ key, block }) => [key, block?.item]));
  if (edits.some(({ key, text }) => !items.has(key) || (text === null && items.get(key)?.fixed))) return undefined;

  const parts = document.parts.map((part): Part => {
    const edit = byKey.get(part.key ?? '');
    if (!edit) return part;
    const { key, text, earlier } = edit;
    const block = part.block ?? earlier;
    if (text === null || !block) return { key };
    const raw = earlier?.item?.text === text ? earlier.raw : format.reword(block.raw, text, document.text);
    const context = (edit.heir && items.get(edit.heir)?.context) || block.item!.context;
    return { key, block: { ...block, raw, item: { ...block.item!, text, context } } };
  });
  return (
    readBack(document, parts) ??
    readBack(
      document,
      besideTheirKind(parts, (key) => byKey.has(key) && !items.get(key)),
    )
  );
}

const DIGESTED = 'sha256:';

/** A digest of an item's context. It can stand in for that context. */
export const wallOf = ({ context }: Item): string =>
  context[0]?.startsWith(DIGESTED) && context.length === 1 ? context[0] : DIGESTED + hashOf(context.join('\n'));

const isBeside = (a: Item, b: Item) => a.context.join('\n') === b.context.join('\n') || wallOf(a) === wallOf(b);

/** For a file that has been rearranged: each item that comes back follows the last one of its context. */
function besideTheirKind(parts: Part[], comesBack: (key: string) => boolean): Part[] {
  let result = parts;
  for (const part of parts.filter(({ key, block }) => key && block && comesBack(key))) {
    const others = result.filter((other) => other !== part);
    const last = others.findLastIndex(
      ({ block }) => block?.item && !block.item.fixed && isBeside(block.item, part.block!.item!),
    );
    if (last >= 0) result = others.toSpliced(last + 1, 0, part);
  }
  return result;
}

function readBack(document: Document, parts: Part[]): Document | undefined {
  const meant = parts.flatMap(({ block }) => block ?? []);
  const text = document.format.join(meant);
  const blocks = document.format.split(text);
  const isAsMeant = ({ item }: Block, index: number) => {
    const wanted = meant[index]!.item;
    return item && wanted ? item.text === wanted.text && isBeside(item, wanted) : item === wanted;
  };
  if (blocks.length !== meant.length || !blocks.every(isAsMeant)) return undefined;
  let index = 0;
  return { ...document, text, parts: parts.map((part) => (part.block ? { ...part, block: blocks[index++] } : part)) };
}
