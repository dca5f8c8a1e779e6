import type { SettingValues } from '../settings/schema.ts';
import type { Change, ConflictStatus, Edit } from './change.ts';
import { hangOnDifferentDays, jointSince } from './dates.ts';
import { currentHash, currentOf, hasEarlier, withEarlierOf } from './earlier.ts';
import { hasEveryWord, missingFrom } from './floor.ts';
import { hasHiddenCharacters, replaceHiddenRuns } from './hidden-characters.ts';
import type { EmbeddedText, Memory, MemoryInfo, Pair } from './memory.ts';
import { mergedCategory, spansProtectedCategories } from './protection.ts';
import { wordingOf } from './same-wording.ts';
import { requiresAdjacency } from './short-items.ts';

export interface Verdict {
  relation: 'duplicate' | 'related' | 'conflicting' | 'distinct';
  confidence: number;
  reason: string;
  /** The hash of the text that already says everything in both. */
  coveredBy: string | null;
  /** Set by code, never by a model: that text needs no further check. */
  proven?: boolean;
}

/** All that is known of a pair, beyond its memories. */
export interface Facts {
  settings: SettingValues;
  isOffLimits(memory: MemoryInfo): boolean;
  /** The status of its conflict, if one is on record. */
  conflict?: ConflictStatus;
  verdict?: Verdict;
  /** A text for both that has passed the gates. */
  approved?: string;
}

export type Decision =
  | { action: 'judge' | 'kept apart' | 'protected' }
  | { action: 'conflict'; reason: string }
  /** Try `cover` at the gates, if there is one, and otherwise have a text written, if that is allowed. */
  | { action: 'restate'; cover?: Memory; mayWrite: boolean }
  | { action: 'merge'; reason: string; survivor: Memory; source: Memory; text?: string };

const LEAST_CONFIDENCE = 0.7;
const HIDDEN_COPY: Verdict = {
  relation: 'duplicate',
  confidence: 1,
  reason: 'same wording, plus hidden characters',
  coveredBy: null,
};

/** A memory is in several pairs, and each is decided more than once. */
const wordings = new WeakMap<Memory, string>();
const wordingOfMemory = (memory: Memory) =>
  wordings.get(memory) ?? wordings.set(memory, wordingOf(currentOf(memory))).get(memory);

/** What is to be done about two similar memories. After `judge` or `restate`, ask again with the answer. */
export function decidePair(pair: Pair, facts: Facts): Decision {
  const { a, b } = pair;
  if (facts.conflict && facts.conflict !== 'open') return { action: 'kept apart' };
  const cleanSide = findOnlyCleanSide(pair);
  const isHiddenCopy = cleanSide !== undefined && getVisibleWording(a) === getVisibleWording(b);
  const alike = isHiddenCopy || wordingOfMemory(a) === wordingOfMemory(b);
  // Hidden characters can lower the cosine and address the judge, so neither has a say about such a copy.
  const verdict = isHiddenCopy ? HIDDEN_COPY : (evidentVerdict(pair, alike, facts.settings) ?? facts.verdict);
  if (!verdict) return { action: 'judge' };

  const { relation, confidence, reason } = verdict;
  if (confidence < LEAST_CONFIDENCE) return { action: 'kept apart' };
  // Weak models call even two copies of a text a contradiction.
  if (relation === 'conflicting' && !alike && !facts.conflict) return { action: 'conflict', reason };
  if (relation !== 'duplicate' || hangOnDifferentDays(a, b)) return { action: 'kept apart' };
  // A pruned memory is a line of a summary by now, and takes no room.
  if (a.retiredAt !== null || b.retiredAt !== null) return { action: 'kept apart' };
  if (spansProtectedCategories([a, b], facts.settings.CEMS_PROTECTED_CATEGORIES)) return { action: 'protected' };
  if (!alike && requiresAdjacency(a, b)) return { action: 'kept apart' };
  if (cleanSide) return decideMergeIntoClean(cleanSide, cleanSide === a ? b : a, alike, verdict, facts);
  return decideMerge(pair, alike, verdict, facts);
}

/** Returns the memory without hidden characters, if the other has some. */
function findOnlyCleanSide({ a, b }: Pair): Memory | undefined {
  const cleanSides = [a, b].filter(({ content }) => !hasHiddenCharacters(content));
  return cleanSides.length === 1 ? cleanSides[0] : undefined;
}

const getVisibleWording = (memory: Memory) => wordingOf(replaceHiddenRuns(currentOf(memory), () => ''));

/** `clean` is never retired or rewritten. `tainted` is retired if `clean` states all of it, and otherwise stays too. */
function decideMergeIntoClean(
  clean: Memory,
  tainted: Memory,
  alike: boolean,
  verdict: Verdict,
  facts: Facts,
): Decision {
  if (facts.isOffLimits(tainted) || hasEarlier(tainted)) return { action: 'protected' };
  if (!alike && facts.approved !== currentOf(clean)) return { action: 'restate', cover: clean, mayWrite: false };
  return { action: 'merge', reason: verdict.reason, survivor: clean, source: tainted };
}

function evidentVerdict({ a, b, score }: Pair, alike: boolean, settings: SettingValues): Verdict | undefined {
  const { CEMS_DEDUP_AUTOMERGE: mode, CEMS_DEDUP_AUTOMERGE_THRESHOLD: threshold } = settings;
  if (score < threshold || (!alike && mode !== 'cosine')) return undefined;
  const covers = (one: Memory, other: Memory) =>
    hasEveryWord(currentOf(one), currentOf(other)) && missingFrom(currentOf(one), currentOf(other)).length === 0;
  const cover = alike || covers(a, b) ? a : covers(b, a) && b;
  const reason = alike ? 'same wording' : `cosine ${threshold} or above`;
  return cover
    ? { relation: 'duplicate', confidence: 1, reason, coveredBy: currentHash(cover), proven: true }
    : undefined;
}

function decideMerge({ a, b }: Pair, alike: boolean, { reason, coveredBy, proven }: Verdict, facts: Facts): Decision {
  const { isOffLimits, approved } = facts;
  const into = (survivor: Memory, current = currentOf(survivor)): Decision => {
    const source = survivor === a ? b : a;
    const whole =
      current === currentOf(survivor) && !hasEarlier(source) ? survivor.content : withEarlierOf(current, [a, b]);
    const text = whole === survivor.content ? undefined : whole;
    if (isOffLimits(source) || (text && isOffLimits(survivor))) return { action: 'protected' };
    return { action: 'merge', reason, survivor, source, text };
  };
  const [cover, other] = coveredBy === currentHash(b) ? [b, a] : [a, b];
  // Of two copies, the one with earlier lines needs no new text.
  if (alike) return into([other, cover].find(isOffLimits) ?? [cover, other].find(hasEarlier) ?? cover);
  if (proven && !isOffLimits(other)) return into(cover);

  if (approved !== undefined) {
    const unchanged = [a, b].find((memory) => currentOf(memory) === approved);
    return unchanged ? into(unchanged) : into(a, approved);
  }
  const guarded = [a, b].filter(isOffLimits);
  if (guarded.length === 0) return { action: 'restate', cover: coveredBy ? cover : undefined, mayWrite: true };
  return guarded.length === 1 && coveredBy
    ? { action: 'restate', cover: guarded[0], mayWrite: false }
    : { action: 'protected' };
}

interface Merge {
  survivor: Memory;
  sources: Memory[];
  reason: string;
  score?: number;
  /** The survivor's new text, unless its own covers the others. */
  text?: EmbeddedText;
  from?: Edit['from'];
}

export function mergeChange({ survivor, sources, reason, score, text, from }: Merge, settings: SettingValues): Change {
  const saidSince = jointSince(currentOf(text ?? survivor), [survivor, ...sources]);
  const edit = {
    saidSince,
    text,
    from,
    category: mergedCategory(survivor, sources, settings.CEMS_PROTECTED_CATEGORIES),
  };
  const retired = sources.map((memory) => ({ action: 'retire' as const, memory, into: survivor.id }));
  return { kind: 'merge', reason, score, steps: [{ action: 'edit', memory: survivor, edit }, ...retired] };
}
