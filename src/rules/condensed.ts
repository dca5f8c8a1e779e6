import { unique } from '../collections.ts';
import { withDays } from './dates.ts';
import { hashOf, type Memory } from './memory.ts';

export const REFLECTED = 'reflected';

/** A model's text, which both gates have found sound. */
export interface Item {
  text: string;
  /** All that it cites, and whose words it may hold. */
  sources: Memory[];
  /** Those of them that it states in full. */
  stated: Memory[];
}

/** The items that may be used, and how much is gained by using them. With no gain, the whole is refused. */
export interface Chosen {
  items: Item[];
  gain: number;
  /** Whether asking again might gain more, though no gate objected. */
  fallsShort: boolean;
}

/** An item that is one source, word for word, is that source. Any other holds the days of its relative times. */
export const reflectionText = ({ text, sources }: Item): string =>
  sources.every(({ content }) => content === text) ? text : withDays(text, sources);

/** Gives each source to one item that states it. The set must become smaller. */
export function chooseReflections(memories: Memory[], sound: Item[], isTaken: (hash: string) => boolean): Chosen {
  const own = new Set(memories.map(({ hash }) => hash));
  const isFree = (hash: string) => own.has(hash) || !isTaken(hash);
  const storable = sound.filter((item) => isFree(hashOf(reflectionText(item))));
  const homeOf = (source: Memory) =>
    storable.find(({ text }) => text === source.content) ?? storable.find(({ stated }) => stated.includes(source));
  const items = storable
    .map((item) => ({ ...item, stated: item.stated.filter((source) => homeOf(source) === item) }))
    // Each rewording may lose a little, so an earlier result is rewritten only to join it with something.
    .filter(({ stated }) => stated.length > 1 || (stated[0] && !stated[0].tags.includes(REFLECTED)));
  const gain = statedBy(items).length - items.length;
  return { items: gain > 0 ? items : [], gain, fallsShort: gain === 0 };
}

export function chooseSummaryLines(memories: Memory[], items: Item[]): Chosen {
  const gain = statedBy(items).length;
  return { items, gain, fallsShort: gain < memories.length };
}

export const statedBy = (items: Item[]): Memory[] => unique(items.flatMap(({ stated }) => stated));

export const projectName = (project: string | null): string => project?.replace(/^project:/, '') ?? '';
