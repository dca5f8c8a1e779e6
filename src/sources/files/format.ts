/** A memory in a file. */
export interface Item {
  text: string;
  /** What it stands under, from the outside in. Only items with the same context are compared. */
  context: string[];
  /** It cannot be taken out without changing what the rest says. */
  fixed?: boolean;
  /** From 2 on: the ordinal of its section among the sections of its file that have the same `context`. */
  section?: number;
  /** Set if it repeats on purpose. It is then compared only within this partition of its section. Holds no text. */
  partition?: string;
  /** For a short list item: names the differently worded items that it may merge with. Holds no text. */
  adjacencyTag?: string;
}

/** A stretch of a file. Its blocks, joined, are the file byte for byte. */
export interface Block {
  raw: string;
  item?: Item;
  /** What stood between it and the items before and after it, where the format needs anything. */
  gaps?: [before?: string, after?: string];
}

export interface Format {
  /** Throws `Unusable` if the text is not of this format. */
  split(text: string): Block[];
  join(blocks: Block[]): string;
  /** An item's raw form with another text. */
  reword(raw: string, text: string, file: string): string;
}

export const hasMarkdownName = (name: string): boolean => /\.(md|mdc|markdown)$/i.test(name);

/** Says, to follow a file's name, why it is left as it is. */
export class Unusable extends Error {}

/** A name, with a number from the second time that it is `seen` in one place. */
export function numbered(seen: Map<string, number>, name: string, place: string[] = []): string {
  const key = [...place, name].join('\n');
  seen.set(key, (seen.get(key) ?? 0) + 1);
  return seen.get(key) === 1 ? name : `${name} #${seen.get(key)}`;
}
