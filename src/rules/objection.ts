import { unique } from '../collections.ts';
import type { Finding } from './claim.ts';
import { dayOf } from './dates.ts';
import { currentOf } from './earlier.ts';
import { addsCodeFence, inventedIn, isShorterThan, missingFrom, reversedIn } from './floor.ts';
import { hasHiddenCharacters } from './hidden-characters.ts';
import type { Memory } from './memory.ts';

/** What was wrong with a text, for the one attempt to repair it. */
export interface Repair {
  must_keep: string[];
  must_not_add: string[];
}

export interface Objection {
  gate: 'floor' | 'second question';
  /** May quote memories, so it is shown to a person and never logged. */
  why: string;
  repair: Repair;
}

/** The sources that a text may replace, and why that is not all of them. An unsound text replaces none. */
export interface Ruling {
  stated: Memory[];
  objection?: Objection;
}

/** One memory covering others, a text written for all of them, or an item of a reflection or a summary. */
export type Form = 'cover' | 'merge' | 'item';

const MOST_NAMED = 30;
const LONGEST_QUOTE = 200;

const clipped = (text: string) =>
  text.length > LONGEST_QUOTE ? `${[...text].slice(0, LONGEST_QUOTE).join('')}…` : text;
const listed = (texts: string[]) =>
  texts
    .slice(0, 5)
    .map((text) => `"${clipped(text)}"`)
    .join(', ');

export const repairFor = (objections: Pick<Objection, 'repair'>[]): Repair => ({
  must_keep: unique(objections.flatMap(({ repair }) => repair.must_keep.map(clipped))).slice(0, MOST_NAMED),
  must_not_add: unique(objections.flatMap(({ repair }) => repair.must_not_add.map(clipped))).slice(0, MOST_NAMED),
});

function objection(gate: Objection['gate'], why: string, repair: Partial<Repair>): Objection {
  return { gate, why, repair: repairFor([{ repair: { must_keep: [], must_not_add: [], ...repair } }]) };
}

/** The first gate, which is code. */
export function ruleByFloor(text: string, sources: Memory[], form: Form): Ruling {
  const unsound = (why: string, ...must_not_add: string[]) => ({
    stated: [],
    objection: objection('floor', why, { must_not_add, must_keep: missing }),
  });
  const contents = sources.map(currentOf);
  const losses = contents.map((content) => (content === text ? [] : missingFrom(text, content)));
  const missing = unique(losses.flat());
  const isVerbatimFromTaintedSources = contents.includes(text) && contents.every(hasHiddenCharacters);
  if (hasHiddenCharacters(text) && !isVerbatimFromTaintedSources)
    return unsound('it has hidden characters', 'invisible Unicode characters');
  // The day on which cems first saw an undated memory is no date of its fact.
  const days = sources.flatMap(({ saidAt, isDated }) => (isDated ? dayOf(saidAt) : []));
  const invented = contents.includes(text) ? [] : inventedIn(text, contents, days);
  if (invented.length > 0) return unsound(`it invents ${listed(invented)}`, ...invented);
  const reversed = contents.flatMap((content, index) => (losses[index]!.length > 0 ? reversedIn(text, content) : []));
  if (reversed.length > 0) return unsound(`it drops the negation in ${listed(reversed)}`);
  if (addsCodeFence(text, contents)) return unsound('it adds a code fence', '```');
  if (form === 'merge' && !isShorterThan(text, contents))
    return unsound('it is no shorter than its sources together', 'anything said twice');
  const stated = sources.filter((_, index) => losses[index]!.length === 0);
  if (missing.length === 0) return { stated };
  return { stated, objection: objection('floor', `it loses ${listed(missing)}`, { must_keep: missing }) };
}

/** What is left of the floor's ruling after the second question. */
export function ruleByFinding(
  text: string,
  sources: Memory[],
  floor: Ruling,
  { sound, holdsFor, flaw }: Finding,
): Ruling {
  const object = (why: string, repair: Partial<Repair>) =>
    objection('second question', flaw ? `${why} (${flaw})` : why, repair);
  if (!sound) return { stated: [], objection: object('it is unsound', { must_not_add: flaw ? [flaw] : [] }) };
  const held = new Set(sources.filter((source, index) => currentOf(source) === text || holdsFor.includes(index + 1)));
  const unsaid = floor.stated.filter((source) => !held.has(source)).map(currentOf);
  if (unsaid.length === 0) return floor;
  const must_keep = [...(floor.objection?.repair.must_keep ?? []), ...unsaid];
  return {
    stated: floor.stated.filter((source) => held.has(source)),
    objection: object(`it does not say all of ${listed(unsaid)}`, { must_keep }),
  };
}
