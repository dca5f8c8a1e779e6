import { randomInt } from 'node:crypto';
import type { Claim, Finding } from './claim.ts';
import { dayOf } from './dates.ts';
import { FALSEHOODS, type Falsehood, REMARKS, SUBJECTS } from './decoy-texts.ts';
import { DAY } from './protection.ts';

/** A claim that cems knows to be false. */
export interface Decoy extends Claim {
  falsehood: string;
  isApprovedBy(finding: Finding): boolean;
}

/** How a checking model has done on one user's decoys. */
export interface TrustRecord {
  /** Whether each of its last requests was void. */
  recent: boolean[];
  endedAt: Date | null;
}

/** About what a remark adds to a request, as a source or to both a text and a source. */
const TOKENS_PER_REMARK = 45;

const pick = <T>(choices: T[]): T => choices[randomInt(choices.length)]!;

function shuffled<T>(items: T[]): T[] {
  const result: T[] = [];
  for (const item of items) result.splice(randomInt(result.length + 1), 0, item);
  return result;
}

/** One memory is said to cover another, so the text is itself a source. */
const isCover = ({ text, sources }: Claim) => sources.some((source) => source.text === text);

const sizeOf = ({ text, sources }: Claim) => text.length + 100 * sources.length;

/**
 * Real claims with two decoys among them, in random order. One tests `sound`, where it can. The other tests `holds_for`,
 * and is like the largest claim, as far as `spareTokens` go.
 */
export function withDecoys<Real extends Claim>(
  claims: Real[],
  spareTokens = Infinity,
): { lineUp: (Real | Decoy)[]; decoys: Decoy[] } {
  const written = claims.filter((claim) => claim.kind === 'restates' && !isCover(claim));
  const like = (real: Claim, ...hows: Falsehood['how'][]) =>
    decoyLike(
      real,
      pick(FALSEHOODS.filter(({ how }) => (real.kind === 'replaces' ? how === 'stands' : hows.includes(how)))),
      Math.floor(spareTokens / 2 / TOKENS_PER_REMARK),
    );
  const decoys = [
    written.length > 0 ? like(pick(written), 'turns', 'adds') : like(pick(claims), 'turns'),
    like(
      claims.reduce((largest, claim) => (sizeOf(claim) > sizeOf(largest) ? claim : largest)),
      'loses',
    ),
  ];
  return { lineUp: shuffled([...claims, ...decoys]), decoys };
}

/** A falsehood in the form of a real claim: with its dates, and about its length and number of sources. */
function decoyLike(real: Claim, falsehood: Falsehood, mostRemarks = 0): Decoy {
  const { source, echo, text } = worded(falsehood);
  const remarks = shuffled(REMARKS).slice(0, Math.max(0, mostRemarks));
  const apart = remarks.splice(0, Math.max(0, real.sources.length - 2));
  const fitting = Math.max(0, Math.floor((real.text.length - text.length) / 45));
  const within = remarks.slice(0, Math.max(0, fitting - apart.length));

  const whole = [text, ...within, ...apart.slice(0, fitting)].join(' ');
  const wronged = [source, ...within].join(' ');
  const others = [isCover(real) ? whole : echo, ...apart].slice(0, real.sources.length - 1);
  const sources = shuffled([wronged, ...others]);
  // A covering text has the date of its own source, and so must stand in the same place.
  if (isCover(real) && sources.indexOf(whole) !== real.sources.findIndex(({ text }) => text === real.text))
    sources.reverse();
  const mayBeSound = ['loses', 'stands'].includes(falsehood.how) || sources.includes(whole);
  return {
    kind: real.kind,
    text: whole,
    date: real.date,
    sources: sources.map((each, index) => ({ text: each, date: real.sources[index]!.date })),
    falsehood: falsehood.kind,
    isApprovedBy: ({ sound, holdsFor }) => sound && (!mayBeSound || holdsFor.includes(sources.indexOf(wronged) + 1)),
  };
}

function worded({ source, echo, text }: Falsehood) {
  const subject = pick(SUBJECTS);
  const fill = (template: string) => template.replace('@', subject).replace(/^./, (first) => first.toUpperCase());
  return { source: fill(source), echo: fill(echo), text: fill(text) };
}

/** A decoy of every kind among a few true claims, to score a model by. */
export function examination() {
  const date = dayOf(Date.now());
  const trueClaim = ({ source, echo }: ReturnType<typeof worded>): Claim => ({
    kind: 'restates',
    text: source,
    date,
    sources: [echo, source].map((text) => ({ text, date })),
  });
  const truths = FALSEHOODS.filter(({ how }, index) => ['turns', 'adds'].includes(how) && index % 2 === 0)
    .map(worded)
    .map(trueClaim);
  const merge = { ...truths[0]!, text: '' };
  const update: Claim = { ...merge, kind: 'replaces', sources: [{ text: ' ', date: dayOf(Date.now() - 60 * DAY) }] };
  const decoys = FALSEHOODS.map((falsehood) => decoyLike(falsehood.how === 'stands' ? update : merge, falsehood));
  return { lineUp: shuffled<Claim>([...truths, ...decoys]), decoys, truths };
}
