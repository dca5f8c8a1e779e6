import type * as z from 'zod';
import type { MemoryRef } from '../rules/memory.ts';
import type { Store } from '../store/db/store.ts';
import { type NewAnswer, recallAnswers, rememberAnswers } from '../store/ledger/answers.ts';
import { batched } from './batched.ts';

export type AnswerCache = ReturnType<typeof answerCache>;

/** What has been paid for. An answer hangs on stored memories, and goes when one of them is destroyed. */
export function answerCache(store: Store, originsOf = (memories: MemoryRef[]) => memories) {
  let underWay = 0;
  function counting<T>(query: Promise<T>): Promise<T> {
    underWay++;
    return query.finally(() => underWay--);
  }
  const read = batched(async (keys: string[]) => {
    const found = await counting(recallAnswers(store, keys));
    return keys.map((key) => found.get(key));
  });
  return {
    /** While it is, more questions are likely on their way. */
    isBusy: () => underWay > 0,
    /** An answer to another version of the question, or one of the wrong shape, counts as none. */
    async recall<Answer>(key: string, { version, answer }: { version: number; answer: z.ZodType<Answer> }) {
      const row = await read(key);
      const current = row?.version === version ? row : undefined;
      return { answer: answer.safeParse(current?.answer).data, failures: current?.failures ?? 0 };
    },
    remember: batched(async (answers: NewAnswer[]): Promise<undefined[]> => {
      const rooted = answers.map((answer) => ({ ...answer, sources: originsOf(answer.sources) }));
      await counting(rememberAnswers(store, rooted));
      return [];
    }),
  };
}
