import { answerCache } from '../engine/answer-cache.ts';
import { withDetail } from '../engine/asker.ts';
import { applyByHand, SETBACKS } from '../engine/manual-run.ts';
import { modelsFor, type StoreModels } from '../engine/models.ts';
import { questionsFor } from '../engine/questions.ts';
import { writeMerge } from '../engine/write-merge.ts';
import { Refusal, UsageError } from '../errors.ts';
import { type Change, editOf, orderedPair } from '../rules/change.ts';
import { hangOnDifferentDays, withDays } from '../rules/dates.ts';
import { mergeChange } from '../rules/decide-pair.ts';
import { currentOf, withEarlierOf } from '../rules/earlier.ts';
import { audienceOf, MAX_MEMORY_BYTES, type Memory, oldestFirst } from '../rules/memory.ts';
import { isProtected } from '../rules/protection.ts';
import { shortId } from '../rules/short-id.ts';
import type { Context } from '../store/db/store.ts';
import { asAnswer } from '../store/ledger/refusals.ts';
import { readMemories } from '../store/memories/memories.ts';
import type { Question } from './questions.ts';
import { isByDate, keepsAByDate, type Resolution } from './resolutions.ts';

interface Options {
  /** For `merge`: the person's own wording. */
  text?: string;
  signal?: AbortSignal;
}

/** Carries out a decision, provided that both memories still read as they were shown. */
export async function resolve(
  context: Context,
  question: Question,
  resolution: Resolution,
  { text, signal }: Options = {},
) {
  if (text !== undefined && resolution !== 'merge') throw new UsageError('--text is only for merge.');
  const memories = await readMemories(context.store, [question.doc_a_id, question.doc_b_id]);
  const change = await changeFor(context, question, memories, resolution, { text, models: modelsFor(context, signal) });
  return { ...(await applyByHand(context, 'resolve', [change])), conflict_id: question.id, resolution };
}

type Means = { text?: string; models: StoreModels };

export async function changeFor(
  context: Context,
  question: Question,
  memories: Map<string, Memory>,
  resolution: Resolution,
  means: Means,
): Promise<Change> {
  const [a, b] = [memories.get(question.doc_a_id), memories.get(question.doc_b_id)];
  if (a?.content !== question.doc_a_content || b?.content !== question.doc_b_content || a.retiredAt || b.retiredAt)
    throw new Refusal(`Nothing was changed: ${SETBACKS.raced}. Look at it again.`);
  if (isByDate(resolution) && !question.newer)
    throw new Refusal('Neither side is known to be newer. Choose keep_a or keep_b.');

  const steps = await stepsFor(context, question, resolution, [a, b], means);
  const guarded = steps.find((step) => isProtected(step.memory) && (step.action === 'retire' || editOf(step).text));
  if (guarded)
    throw new Refusal(`Memory ${shortId(guarded.memory.id)} is pinned or a gate rule. Keep it, or unpin it first.`);
  const from = question.kind === 'conflict' ? 'open' : null;
  const to = resolution === 'dismiss' ? 'dismissed' : 'resolved';
  return {
    kind: 'resolve',
    reason: `a person chose ${resolution} (${question.explanation})`,
    score: question.score,
    steps,
    // A pair that stays needs a record too, or the next run would ask about it again.
    conflicts: from || to === 'dismissed' ? [{ ...orderedPair(a.id, b.id), from, to }] : [],
  };
}

async function stepsFor(
  context: Context,
  { kind, newer: newerSide }: Question,
  resolution: Resolution,
  pair: [Memory, Memory],
  { text, models }: Means,
): Promise<Change['steps']> {
  const absorbing = (survivor: Memory, source: Memory, merge = {}) =>
    mergeChange({ survivor, sources: [source], reason: '', ...merge }, context.settings).steps;
  if (resolution === 'dismiss') return pair.map((memory) => ({ action: 'keep', memory }));
  if (resolution !== 'merge') {
    const keepsA = isByDate(resolution) ? keepsAByDate(resolution, newerSide) : resolution === 'keep_a';
    const [kept, dropped] = keepsA ? pair : [pair[1], pair[0]];
    // The loser of a conflict was wrong, so its tags and counts do not pass on as a duplicate's do.
    // Nor may its date, if that would move a "tomorrow".
    if (kind === 'pair' && !hangOnDifferentDays(kept, dropped)) return absorbing(kept, dropped);
    return [
      { action: 'keep', memory: kept },
      { action: 'retire', memory: dropped },
    ];
  }

  const [older, newer] = pair.toSorted(oldestFirst) as [Memory, Memory];
  if (audienceOf(older) !== audienceOf(newer))
    throw new Refusal('These memories differ in who may see them, and cannot be merged. Keep one, or dismiss.');
  const content = text ?? withEarlierOf(await mergedText(context, models, [older, newer]), pair);
  if (Buffer.byteLength(content) > MAX_MEMORY_BYTES)
    throw new Refusal('Together they are above 1 MB. Keep one, or dismiss.');
  if (content === older.content) return absorbing(older, newer);
  if (content === newer.content) return absorbing(newer, older);
  const [embedded] = await models.vectors.embedNow([content]);
  // A person's wording is their own, and no erasure takes it back.
  return absorbing(older, newer, { text: embedded, from: text === undefined ? undefined : [] });
}

/** The model's, through both gates, or with no chat model both texts as they stand. */
async function mergedText({ store }: Context, models: StoreModels, memories: [Memory, Memory]): Promise<string> {
  const refusal = (why: string) =>
    new Refusal(`Nothing was changed: ${why}. Keep one of them, or word it yourself with "cems resolve --text".`);
  const cache = answerCache(store);
  const questions = await questionsFor(store, models, memories[0].userId, cache, {
    onRefusal: (text, sources, { gate, why }) => cache.remember(asAnswer({ job: 'resolve', gate, why, text }, sources)),
  });
  for (const memory of memories)
    if (await questions.isSecret(memory)) throw refusal('one of them seems to hold a secret, which is never copied');
  const dated = (text: string, sources: Memory[]) =>
    hangOnDifferentDays(...memories) ? withDays(text, sources) : text;
  if (!models.chat) return memories.map((memory) => dated(currentOf(memory), [memory])).join('\n');

  const reply = await writeMerge(questions, memories);
  if ('answer' in reply) return dated(reply.answer, memories);
  if ('failed' in reply) throw reply.failed;
  if ('noModel' in reply) throw refusal('the checking model failed its decoys, and is not trusted');
  throw refusal(withDetail(reply));
}
