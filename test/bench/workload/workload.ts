import { createHash } from 'node:crypto';
import { createRandom, type Random } from './random.ts';
import { remarks, statements, subject } from './sentences.ts';
import { atCosine, direction } from './vectors.ts';

export type PairKind = 'copy' | 'paraphrase' | 'conflict' | 'related';

export interface Memory {
  id: string;
  text: string;
  category: string;
  project: string;
  daysOld: number;
  /** Computed on demand: 100,000 vectors would take 600 MB. */
  vector(): Float32Array;
}

export interface PlantedPair {
  kind: PairKind;
  original: Memory;
  partner: Memory;
  /** What a good model would write for a paraphrase. */
  merged?: string;
}

export interface Workload {
  memories: Memory[];
  pairs: PlantedPair[];
  /** By a memory's text, the item that a good model writes for it and its partner. */
  condensed?: Map<string, string>;
}

const PLANTED: Record<PairKind, { per100: number; cosine: [number, number] }> = {
  copy: { per100: 5, cosine: [0.982, 0.998] },
  paraphrase: { per100: 5, cosine: [0.85, 0.95] },
  conflict: { per100: 2, cosine: [0.85, 0.95] },
  related: { per100: 8, cosine: [0.801, 0.9] },
};

/** What each of the 80 originals in a hundred memories gets as a partner. */
const PARTNERS = Object.entries(PLANTED).flatMap(([kind, { per100 }]) =>
  Array<PairKind>(per100).fill(kind as PairKind),
);
const ORIGINALS_PER_100 = 100 - PARTNERS.length;

const CATEGORIES = ['general', 'decisions', 'architecture', 'debugging', 'deployment'];

/** Memories lean toward their group's topic, as real ones do: unrelated pairs score about 0.3, its square. */
const TOPIC_COSINE = 0.55;

/** `size` memories (a multiple of 100) from the last six days. A group is one category in one project. */
export function generateWorkload({
  size,
  groups = 10,
  seed = 'standard',
}: {
  size: number;
  groups?: number;
  seed?: string;
}): Workload {
  const random = createRandom(seed);
  const topics = Array.from({ length: groups }, (_, group) => direction(`${seed} topic ${group}`));
  const nextFact = factWriter(random);
  const workload: Workload = { memories: [], pairs: [] };

  function add(text: string, group: number, origin: () => Float32Array, cosine: number): Memory {
    const memory = {
      id: uuidOf(text),
      text,
      category: CATEGORIES[group % CATEGORIES.length],
      project: `project:acme/app-${group + 1}`,
      daysOld: random.between(0, 6),
      vector: () => atCosine(origin(), cosine, text),
    };
    workload.memories.push(memory);
    return memory;
  }

  for (let index = 0; workload.memories.length < size; index++) {
    const group = Math.floor(index / ORIGINALS_PER_100) % groups;
    const fact = nextFact();
    const original = add(fact.text, group, () => topics[group], TOPIC_COSINE);
    const kind = PARTNERS[index % ORIGINALS_PER_100];
    if (!kind) continue;
    const partner = add(fact.partners[kind], group, original.vector, random.between(...PLANTED[kind].cosine));
    workload.pairs.push({ kind, original, partner, merged: kind === 'paraphrase' ? fact.merged : undefined });
  }
  return workload;
}

/** Returns a source of facts in which no text comes up twice. */
function factWriter(random: Random) {
  const used = new Set<string>();
  return function nextFact(): ReturnType<typeof writeFact> {
    const fact = writeFact(random);
    const texts = [fact.text, fact.merged, ...Object.values(fact.partners)];
    if (texts.some((text) => used.has(text))) return nextFact();
    for (const text of texts) used.add(text);
    return fact;
  };
}

function writeFact(random: Random) {
  const [statement, sibling] = statements(subject(random), random);
  const [remark, otherRemark] = remarks(random);
  const tail = random.between(0, 1) < 0.75 ? ` ${remark}` : '';
  const text = statement.said + tail;
  const partners: Record<PairKind, string> = {
    copy: (text[0].toLowerCase() + text.slice(1, -1)).replace(' ', '  '),
    // Its own remark keeps either text from covering the other, so the merge has to be written.
    paraphrase: `${statement.reworded} ${otherRemark}`,
    conflict: statement.denied + tail,
    related: `${sibling.said} ${otherRemark}`,
  };
  return { text, partners, merged: `${text} ${otherRemark}` };
}

const uuidOf = (text: string) =>
  createHash('sha256')
    .update(text)
    .digest('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');

/** `size` memories without planted partners, dealt evenly into groups. `place` gives a group its category and age. */
export function plainWorkload(size: number, groups: number, place: (group: number) => Partial<Memory>): Workload {
  const { memories, pairs } = generateWorkload({ size: Math.ceil(size / ORIGINALS_PER_100) * 100 });
  const partners = new Set(pairs.map(({ partner }) => partner));
  const originals = memories.filter((memory) => !partners.has(memory)).slice(0, size);
  const placed = originals.map((memory, index) => {
    const group = index % groups;
    return { ...memory, project: `project:acme/app-${group + 1}`, ...place(group) };
  });
  return { memories: placed, pairs: [] };
}

/**
 * One-sentence memories in twos, dealt evenly into groups. For reflection the two are different facts, which an item joins.
 * For a summary they say the same, so that the first one's words are the item.
 */
export function workloadInTwos(
  size: number,
  groups: number,
  twos: 'joined' | 'same',
  place: (group: number) => Partial<Memory>,
): Workload {
  const random = createRandom(twos);
  const condensed = new Map<string, string>();
  while (condensed.size < size) {
    const [{ said, reworded }, sibling] = statements(subject(random), random);
    const [partner, item] = twos === 'same' ? [reworded, said] : [sibling.said, `${said} ${sibling.said}`];
    if (!condensed.has(said) && !condensed.has(partner)) condensed.set(said, item).set(partner, item);
  }
  const memories = [...condensed.keys()].map((text, index) => {
    const group = (index >> 1) % groups;
    const project = `project:acme/app-${group + 1}`;
    return {
      id: uuidOf(text),
      text,
      category: 'general',
      project,
      daysOld: random.between(0, 6),
      vector: () => atCosine(direction(`about ${condensed.get(text)}`), twos === 'same' ? 0.95 : 0.8, text),
      ...place(group),
    };
  });
  return { memories, pairs: [], condensed };
}

/** The standard workload, with each partner said a month after its original, and too far from it for consolidation. */
export function widerWorkload(size: number, groups: number): Workload {
  const workload = generateWorkload({ size, groups });
  for (const { original, partner } of workload.pairs) {
    original.daysOld = 31;
    Object.assign(partner, { daysOld: 1, vector: () => atCosine(original.vector(), 0.7, partner.text) });
  }
  return workload;
}
