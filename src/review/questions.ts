import { Refusal } from '../errors.ts';
import type { Context } from '../store/db/store.ts';
import { listWaitingPairs } from '../store/ledger/list-waiting-pairs.ts';
import { listConflicts, type MemoryPair } from '../store/memories/conflicts.ts';
import { theOnly } from './find-one.ts';
import type { QUESTION_KINDS } from './resolutions.ts';

/** Two memories for a person to decide on: an open conflict, or a similar pair that no model has settled. */
export type Question = MemoryPair & { kind: (typeof QUESTION_KINDS)[number]; score?: number };

export interface QuestionFilter {
  kind?: Question['kind'];
  project?: string;
}

/** Conflicts first. `total` counts those beyond the limit too. */
export async function listQuestions(
  { store, userId }: Context,
  { kind, ...rest }: QuestionFilter & { limit: number; idPrefix?: string },
) {
  const filter = { ...rest, userId };
  const open = kind === 'pair' ? undefined : await listConflicts(store, { ...filter, status: 'open' });
  const waiting = kind === 'conflict' ? undefined : await listWaitingPairs(store, filter);
  const questions: Question[] = [
    ...(open?.conflicts ?? []).map((conflict) => ({ ...conflict, kind: 'conflict' as const })),
    ...(waiting?.pairs ?? []).map((pair) => ({ ...pair, kind: 'pair' as const })),
  ];
  return { total: (open?.total ?? 0) + (waiting?.total ?? 0), questions: questions.slice(0, filter.limit) };
}

export async function findQuestion(context: Context, idPrefix: string, filter: QuestionFilter = {}): Promise<Question> {
  const { questions: open } = await listQuestions(context, { ...filter, idPrefix, limit: 2 });
  const { store, userId } = context;
  const [closed] = open.length > 0 ? [] : (await listConflicts(store, { userId, idPrefix, limit: 1 })).conflicts;
  if (closed && closed.status !== 'open')
    throw new Refusal(`That conflict is already ${closed.status}. Undoing the run that closed it reopens it.`);
  return theOnly(open, 'open conflict', idPrefix, 'cems conflicts')[0];
}
