import * as z from 'zod';
import { dayOf } from '../../rules/dates.ts';
import { currentOf } from '../../rules/earlier.ts';
import type { Memory } from '../../rules/memory.ts';
import { badReply } from '../failures.ts';

/** One kind of question to a chat model. */
export interface Task<Item, Answer> {
  name: string;
  /** Raised when answers to the earlier instructions are no longer to be trusted. */
  version: number;
  instructions: string;
  /** The shape of a reply to one request, which the provider is asked to keep to. */
  schema: z.ZodObject;
  /** The shape of one item's answer, as it is remembered. */
  answer: z.ZodType<Answer>;
  mostPerRequest: number;
  /** Fewer are not worth the instructions, unless they are all there is. */
  fewestPerRequest?: number;
  /** The part of the context that is kept for what is sent beside the items. */
  reservedShare?: number;
  /** The memories that an item shows to the model. Its answer is forgotten when one of them is destroyed. */
  sources(item: Item): Memory[];
  /** Everything about an item that its answer depends on. */
  identity(item: Item): unknown;
  /** What one request sends, as JSON. */
  input(items: Item[]): object;
  /** A generous guess at the size of one item's answer. */
  answerTokens(item: Item): number;
  /** Each item's answer, in order. One that is left out is asked again. */
  read(reply: unknown, items: Item[]): (Answer | undefined)[];
}

export const someText = z.string().trim().min(1);

export const shown = (memory: Memory) => ({ text: currentOf(memory), date: dayOf(memory.saidAt) });

export function listIn(reply: unknown, field: string): unknown[] {
  const list = z.looseObject({ [field]: z.array(z.unknown()) }).safeParse(reply).data?.[field];
  if (!list) throw badReply(`it has no "${field}" list`);
  return list;
}

/** The valid entry for each id from 1 to `count`. An id that is answered twice is not answered. */
export function entriesById<Entry extends { id: number }>(list: unknown[], entry: z.ZodType<Entry>, count: number) {
  return Array.from({ length: count }, (_, index) => {
    const named = list.filter((each) => (each as Partial<Entry> | null)?.id === index + 1);
    return named.length === 1 ? entry.safeParse(named[0]).data : undefined;
  });
}
