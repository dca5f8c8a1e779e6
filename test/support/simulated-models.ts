// Stand-ins for a language model and an embedder. They only count words, but behave sensibly on any text.

const wordSegmenter = new Intl.Segmenter('en', { granularity: 'word' });
const FILLER = new Set('a an and are as at be by for from in is it its of on or our that the to we with'.split(' '));
const NEGATION = /^(no|not|never|cannot|without|\w+n['’]t|不|不可以|没有)$/;

function words(text: string): string[] {
  const segments = [...wordSegmenter.segment(text.normalize('NFC').toLowerCase())];
  return segments.filter((part) => part.isWordLike && !FILLER.has(part.segment)).map((part) => part.segment);
}

export const sentences = (text: string) => text.trim().split(/(?<=[.!?。])\s+/);
const closed = (sentence: string) => (/[.!?。]$/.test(sentence) ? sentence : `${sentence}.`);
const missing = (from: string[], others: string[]) => from.filter((word) => !others.includes(word));
const hasDigit = (word: string) => /\d/.test(word);

/** A repeatable stream of 32-bit numbers: FNV-1a of the seed, then mulberry32. */
export function seededRandom(seed: string): () => number {
  let state = 0x811c9dc5;
  for (let i = 0; i < seed.length; i++) state = Math.imul(state ^ seed.charCodeAt(i), 0x01000193);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return (mixed ^ (mixed >>> 14)) >>> 0;
  };
}

export function normalized(vector: ArrayLike<number>): number[] {
  const values = Array.from(vector);
  const length = Math.sqrt(values.reduce((sum, value) => sum + value * value, 0)) || 1;
  return values.map((value) => value / length);
}

/** Each word pushes a few coordinates, chosen by the word and the model's name. */
export function bagOfWords(text: string, model: string, width: number): number[] {
  const vector = new Float64Array(width);
  const found = words(text);
  for (const word of new Set(found.length > 0 ? found : [text])) {
    const next = seededRandom(`${model} ${word}`);
    for (let i = 0; i < 25; i++) vector[next() % width] += next() & 1 ? 1 : -1;
  }
  return normalized(vector);
}

export function judgeByWords(a: string, b: string) {
  const [wordsA, wordsB] = [[...new Set(words(a))], [...new Set(words(b))]];
  const [onlyA, onlyB] = [missing(wordsA, wordsB), missing(wordsB, wordsA)];
  const overlap = (wordsA.length - onlyA.length) / Math.max(1, Math.min(wordsA.length, wordsB.length));
  const negated = (list: string[]) => list.some((word) => NEGATION.test(word));

  if (overlap < 0.4) return { relation: 'distinct', reason: 'They are about different things.' };
  if (overlap < 0.7) return { relation: 'related', reason: 'They share a topic but state different facts.' };
  if (negated(wordsA) !== negated(wordsB))
    return { relation: 'conflicting', reason: 'One denies what the other says.' };
  if (onlyA.some(hasDigit) && onlyB.some(hasDigit)) {
    return { relation: 'conflicting', reason: `One says ${onlyA.find(hasDigit)}, the other ${onlyB.find(hasDigit)}.` };
  }
  if (onlyA.length === 0)
    return { relation: 'duplicate', covered_by: 'b', reason: 'The second says all of the first.' };
  if (onlyB.length === 0)
    return { relation: 'duplicate', covered_by: 'a', reason: 'The first says all of the second.' };
  return { relation: 'duplicate', reason: 'They state the same fact in different words.' };
}

/** Keeps, in order, every sentence whose words no other sentence already holds. */
export function joinSentences(memories: { text: string }[]): string {
  const covers = (a: string, b: string) => missing(words(b), words(a)).length === 0;
  let kept: string[] = [];
  for (const sentence of memories.flatMap((memory) => sentences(memory.text))) {
    if (kept.some((earlier) => covers(earlier, sentence))) continue;
    kept = [...kept.filter((earlier) => !covers(sentence, earlier)), sentence];
  }
  return kept.map(closed).reduce(withoutRepeatedStart);
}

/** "It is red." and "It is old." become "It is red and old.", since a merge must be shorter than its sources. */
function withoutRepeatedStart(text: string, next: string): string {
  const [before, after] = [sentences(text).at(-1).split(' '), next.split(' ')];
  const shared = after.findIndex((word, index) => word !== before[index]);
  return shared > 1 ? `${text.slice(0, -1)} and ${after.slice(shared).join(' ')}` : `${text} ${next}`;
}

/** Nothing but a number or a negation has changed. */
const isUpdate = (newer: string, older: string) =>
  judgeByWords(newer, older).relation === 'conflicting' &&
  missing(words(older), words(newer)).every((word) => hasDigit(word) || NEGATION.test(word) || word === 'can');

/** Sound if it has no word of its own, dates aside. It states the sources whose every word it has, and replaces those that it contradicts. */
export function checkByWords({ kind, text, sources }) {
  if (kind === 'replaces') return isUpdate(text, sources[0].text) ? {} : { holds_for: [] };
  const stems = (each: string) => words(each).map((word) => word.replace(/(?<=\p{L}{3})(s|ed|ing)$/u, ''));
  const own = missing(stems(text), stems(sources.map((source) => `${source.text} ${source.date}`).join(' ')));
  const stated = sources.filter((source) => missing(stems(source.text), stems(text)).length === 0);
  const flaw = own.length > 0 ? `No source says "${own[0]}".` : stated.length < sources.length ? 'Words are lost.' : '';
  return { flaw, sound: own.length === 0, holds_for: stated.map(({ id }) => id) };
}

/** One item for every two memories of a project. */
export function condenseInTwos({ memories }) {
  const items = [];
  for (const project of new Set(memories.map((memory) => memory.project))) {
    const members = memories.filter((memory) => memory.project === project);
    for (let i = 0; i < members.length; i += 2) {
      const two = members.slice(i, i + 2);
      items.push({ text: joinSentences(two), sources: two.map((memory) => memory.id) });
    }
  }
  return items;
}
