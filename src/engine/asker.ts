import type { ChatModel } from '../models/chat-model.ts';
import { CallFailure, isOwnFault } from '../models/failures.ts';
import type { Task } from '../models/tasks/task.ts';
import { audienceOf, hashOf, type Memory, type MemoryRef } from '../rules/memory.ts';
import type { AnswerCache } from './answer-cache.ts';
import { atOnce, batched } from './batched.ts';

/**
 * Why there is no answer: a fault that a later run may get past, no model to ask, or a reason to stop asking. `detail`
 * may quote memories, and stays out of reports.
 */
export type NoAnswer =
  { failed: CallFailure } | { noModel: 'missing' | 'distrusted' } | { parked: string; detail?: string };
export type Reply<Answer> = { answer: Answer } | NoAnswer;
export type Ask = ReturnType<typeof askerFor>['ask'];

type Question<Item> = { item: Item; onSent?(): void };

export const withDetail = ({ parked, detail }: Extract<NoAnswer, { parked: string }>): string =>
  [parked, detail ?? []].flat().join(': ');

export const SECRET = { parked: 'a memory seems to hold a secret, and is not shown to a model' };
export const RUNS_BEFORE_PARKING = 3;

/** Told of each set of requests that goes out. Gives the function that ticks their items off. */
export type OnSend = (task: string, items: number, requests: number) => (done: number) => void;

interface Options {
  isSecret(memory: Memory): Promise<boolean>;
  /** Puts one batch to the model, if that takes more than asking it. */
  request?(batch: unknown[]): Promise<unknown[]>;
  onSend?: OnSend;
  /** Told of each fresh answer. */
  onAnswer?(task: string): void;
}

/**
 * Answers questions from the cache, or else from the model. No prompt spans two audiences or holds a secret, and none
 * is paid for twice.
 */
export function askerFor(
  chat: ChatModel | undefined,
  cache: AnswerCache,
  { isSecret, request, onSend, onAnswer }: Options,
) {
  const replies = new Map<string, Promise<Reply<unknown>>>();
  const senders = new Map<unknown, (question: never) => Promise<unknown>>();
  // Together, so that questions which were asked together still share their requests.
  const holdsSecret = batched(
    (lists: Memory[][]) =>
      Promise.all(lists.map(async (list) => (await Promise.all(list.map(isSecret))).includes(true))),
    atOnce,
  );
  const keyOf = <Item>(task: Task<Item, unknown>, item: Item) =>
    hashOf(JSON.stringify([task.name, chat?.name, audienceOf(task.sources(item)[0]!), task.identity(item)]));

  /** Questions that are asked at about the same time share requests. `onSent` is not called for a remembered answer. */
  async function ask<Item, Answer>(task: Task<Item, Answer>, item: Item, onSent?: () => void): Promise<Reply<Answer>> {
    if (!chat) return { noModel: 'missing' };
    const key = keyOf(task, item);
    if (!replies.has(key)) replies.set(key, answer(chat, task, item, onSent));
    return replies.get(key) as Promise<Reply<Answer>>;
  }

  /** Keeps an answer that is known without asking, for as long as the memories in `sources` stand. */
  const remember = <Item, Answer>(task: Task<Item, Answer>, item: Item, answer: Answer, sources: MemoryRef[]) =>
    cache.remember({ key: keyOf(task, item), version: task.version, answer, sources });

  async function answer<Item>(chat: ChatModel, task: Task<Item, unknown>, item: Item, onSent?: () => void) {
    if (await holdsSecret(task.sources(item))) return SECRET;
    const key = keyOf(task, item);
    // An answer holds in any context, but a larger one is a reason to try a failure again.
    const failureKey = `${key} ${chat.contextTokens}`;
    const [known, { failures }] = await Promise.all([cache.recall(key, task), cache.recall(failureKey, task)]);
    if (known.answer !== undefined) return { answer: known.answer };
    if (!chat.fits(task, item)) return { parked: "too large for the model's context" };
    if (failures >= RUNS_BEFORE_PARKING) return { parked: `the model failed on it in ${failures} runs` };

    const [result, sources] = [await enqueue(chat, task, { item, onSent }), task.sources(item)];
    if (!(result instanceof CallFailure)) {
      onAnswer?.(task.name);
      await remember(task, item, result, sources);
      return { answer: result };
    }
    if (isOwnFault(result, chat.requests.hasAnswered || failures > 0))
      await cache.remember({ key: failureKey, version: task.version, failures: failures + 1, sources });
    return { failed: result };
  }

  function enqueue<Item>(chat: ChatModel, task: Task<Item, unknown>, question: Question<Item>): Promise<unknown> {
    const create = () =>
      batched(
        (questions: Question<Item>[]) => send(chat, task, questions),
        () => chat.whenReadyFor(task, cache.isBusy),
      );
    return senders.getOrInsertComputed(task, create)(question as never);
  }

  /** Each answer comes as its own request ends. A failure waits for the others, which show whether the provider works. */
  async function send<Item>(chat: ChatModel, task: Task<Item, unknown>, questions: Question<Item>[]) {
    const items = questions.map(({ item }) => item);
    const audiences = Map.groupBy(items, (item) => audienceOf(task.sources(item)[0]!));
    const all = [...audiences.values()].flatMap((audience) => chat.batches(task, audience));
    const batches = task.mostPerRequest > 1 ? all.slice(0, chat.howManyNow(all.length)) : all;
    const tick = onSend?.(task.name, batches.flat().length, batches.length);
    const requests = batches.map((batch) =>
      (request?.(batch) ?? chat.ask(task, batch)).finally(() => tick?.(batch.length)),
    );
    const allEnded = Promise.allSettled(requests);
    const positions = new Map(batches.flatMap((batch, at) => batch.map((item, index) => [item, { at, index }])));
    return questions.map(async (question) => {
      if (!positions.has(question.item)) return enqueue(chat, task, question);
      question.onSent?.();
      const { at, index } = positions.get(question.item)!;
      const result = (await requests[at]!)[index];
      if (result instanceof CallFailure) await allEnded;
      return result;
    });
  }

  return { ask, remember };
}
