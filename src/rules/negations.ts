import type { Word } from './word.ts';

/** A negation, and the first words that it bears on. */
interface Denial {
  negation: Word;
  about: Word[];
  /** The word before it, where that is under another negation already. */
  after?: Word;
}
type Stance = ReturnType<typeof stanceOf>;

const REACH = 6;

const isNegation = ({ kind }: Word) => kind === 'negation';

/** The negations of one text that another does not state, be it in other words. */
export const droppedNegations = (from: Word[], other: Word[]): string[] => droppedDenials(from, other).map(named);

/** Those of them whose matter the other text does speak of. */
export function reversedNegations(from: Word[], other: Word[]): string[] {
  const present = new Set(other.map(stem));
  return droppedDenials(from, other)
    .filter(({ about: [head] }) => head && present.has(stem(head)))
    .map(named);
}

const named = ({ negation, about }: Denial) => `${negation.text} ${about[0]?.text ?? ''}`.trim();

function droppedDenials(from: Word[], other: Word[]): Denial[] {
  if (!from.some(isNegation)) return [];
  const [own, its] = [stanceOf(from), stanceOf(other)];
  const { present, denied, nearby, subjects } = its;
  // A negation of something that the first text does not affirm may be a rewording of one of its own.
  const reworded = its.denials.some(
    ({ about: [head] }) => !head || !own.present.has(stem(head)) || own.subjects.has(stem(head)),
  );
  const isKept = ({ about }: Denial) => {
    const [first, second] = about.map(stem).filter((key) => present.has(key));
    if (first === undefined) return about.length === 0 ? its.denials.length > 0 : reworded;
    if (second === undefined) return denied.has(first) || subjects.has(first);
    return denied.has(second) || (nearby.has(second) && (denied.has(first) || first !== stem(about[0]!)));
  };
  const isAffirmed = affirmedBy(its, own);
  return own.denials.filter((denial) => isNegation(denial.negation) && (!isKept(denial) || isAffirmed(denial)));
}

/** What a source affirms, and a text only denies. */
export function gainedNegations(source: Word[], text: Word[]): string[] {
  if (!text.some(isNegation)) return [];
  const [was, is] = [stanceOf(source), stanceOf(text)];
  const isTurned = (key: string) => was.present.has(key) && !was.nearby.has(key) && !is.affirmed.has(key);
  const wasAffirmed = affirmedBy(was, is);
  return is.denials
    .filter(({ negation }) => isNegation(negation))
    .filter((denial) => denial.about.slice(0, 2).map(stem).some(isTurned) || wasAffirmed(denial))
    .map(({ about }) => `${about[0]!.text} (not negated)`);
}

/** Tells whether the very words that one text only denies, another only affirms. */
function affirmedBy(affirming: Stance, denying: Stance): (denial: Denial) => boolean {
  const phraseOf = ({ after, about }: Denial) => (after ? [after, ...about] : about).map(stem).join(' ');
  const heads = new Set(denying.denials.flatMap(({ about }) => about.slice(0, 1).map(stem)));
  const anchors = new Set(denying.denials.flatMap(({ after }) => (after ? stem(after) : [])));
  const phrasesIn = ({ telling, isFree }: Stance) => {
    const phrases = new Set<string>();
    for (const [at, word] of telling.entries()) {
      let phrase = stem(word);
      if (!anchors.has(phrase) && !(heads.has(phrase) && isFree(word))) continue;
      for (const next of telling.slice(at + 1, at + 1 + REACH)) {
        phrase += ` ${stem(next)}`;
        phrases.add(phrase);
      }
    }
    return phrases;
  };
  const [affirmed, own, denied] = [phrasesIn(affirming), phrasesIn(denying), new Set(affirming.denials.map(phraseOf))];
  const isTurned = (phrase: string) => affirmed.has(phrase) && !own.has(phrase) && !denied.has(phrase);
  return (denial) => denial.about.length > 0 && isTurned(phraseOf(denial));
}

function stanceOf(words: Word[]) {
  const denials: Denial[] = [];
  const [denied, listed, subjects] = [new Set<Word>(), new Set<Word>(), new Set<Word>()];
  let before: Word[] = [];
  let open: Denial | undefined;
  let last: Word | undefined;
  let inList = false;
  const close = () => {
    // A negation that ends its clause bears on the words before it.
    if (open?.about.length === 0) open.about = before.slice(-REACH).reverse();
    for (const word of open?.about ?? []) denied.add(word);
    [open, before] = [undefined, []];
  };
  for (const word of words) {
    const { kind, key } = word;
    if (kind === 'stop' || kind === 'pause') {
      inList = kind === 'pause' && (inList || Boolean(open?.about.length));
      close();
    } else if (kind === 'negation' || (kind === 'refusal' && open?.about.length !== 0)) {
      const followsSubject = kind === 'negation' || /(ed|en)$/.test(key);
      if (followsSubject) for (const earlier of before.slice(-REACH)) subjects.add(earlier);
      open = { negation: word, about: [], after: open || inList ? last : undefined };
      denials.push(open);
    } else if (kind === 'filler') {
      if (key === 'and' && !open) before = [];
    } else {
      if (open && open.about.length < REACH) open.about.push(word);
      if (open) denied.add(word);
      else before.push(word);
      if (inList) listed.add(word);
      last = word;
    }
  }
  close();
  const stems = (some: Iterable<Word>) => new Set(Array.from(some, stem));
  const telling = words.filter(({ kind }) => kind !== 'filler');
  return {
    denials,
    telling,
    isFree: (word: Word) => !denied.has(word) && !subjects.has(word) && !listed.has(word),
    present: stems(words),
    denied: stems(denied),
    affirmed: stems(words.filter((word) => !denied.has(word))),
    /** What stands just before a negation: "retries are not used". */
    subjects: stems(subjects),
    /** What is denied, its subjects, and the rest of a list that a negation opens. */
    nearby: stems([...denied, ...subjects, ...listed]),
  };
}

/** Just enough for "deploy", "deployed" and "deploying" to meet. */
const stem = ({ key }: Word) =>
  key
    .replace(/(?<=..)ied$/, 'y')
    .replace(/(?<=..)(?:ing|ed|e)$/, '')
    .replace(/(?<=..)([a-z])\1$/, '$1');
