import { allFinished } from '../collections.ts';
import { manualRun, SETBACKS } from '../engine/manual-run.ts';
import { modelsFor } from '../engine/models.ts';
import { Refusal, UsageError } from '../errors.ts';
import { editOf } from '../rules/change.ts';
import { inTransactions } from '../rules/effect.ts';
import type { Context } from '../store/db/store.ts';
import { readMemories } from '../store/memories/memories.ts';
import { listQuestions, type Question, type QuestionFilter } from './questions.ts';
import { isByDate, type Resolution } from './resolutions.ts';
import { changeFor } from './resolve.ts';

export type BulkPlan = Awaited<ReturnType<typeof planAll>>;

const MOST_AT_ONCE = 100_000;

/** The questions that one resolution would decide. Similar pairs may well be two facts, so only `dismiss` takes them unasked. */
export async function planAll(
  context: Context,
  resolution: Resolution,
  filter: QuestionFilter,
  except = new Set<string>(),
) {
  if (resolution === 'keep_a' || resolution === 'keep_b')
    throw new UsageError(
      'Which side is "a" is chance. For many at once, choose keep_newer, keep_older, merge or dismiss.',
    );
  const all = (await listQuestions(context, { ...filter, limit: MOST_AT_ONCE })).questions.filter(
    ({ id }) => !except.has(id),
  );
  const asked = all.filter(({ kind }) => kind === 'conflict' || filter.kind === 'pair' || resolution === 'dismiss');
  const questions = asked.filter(({ newer }) => newer || !isByDate(resolution));
  return {
    resolution,
    questions,
    undated: asked.length - questions.length,
    pairs_not_asked: all.length - asked.length,
  };
}

/** As one run, which one undo takes back. */
export async function resolveAll(context: Context, { resolution, questions }: BulkPlan, signal?: AbortSignal) {
  const result = { resolution, resolved: 0, settled_meanwhile: 0, skipped: [] as { id: string; reason: string }[] };
  if (questions.length === 0) return { run_id: null, purged_facts_lost: undefined, ...result };
  const models = modelsFor(context, signal);
  // Of three states of one fact, the middle one must stand until it has displaced the worst.
  const dates = ({ doc_a_said_at: a, doc_b_said_at: b }: Question) => [a.getTime(), b.getTime()];
  const rank = (question: Question) =>
    resolution === 'keep_older' ? -Math.max(...dates(question)) : Math.min(...dates(question));
  const sidesOf = (question: Question) => [question.doc_a_id, question.doc_b_id];

  return manualRun(context, 'resolve', async (apply) => {
    // A question goes with either side's text, so one that this run has reworded is no race.
    const reworded = new Set<string>();
    for (const group of inTransactions(
      questions.toSorted((x, y) => rank(x) - rank(y)),
      sidesOf,
    )) {
      signal?.throwIfAborted();
      const memories = await readMemories(context.store, group.flatMap(sidesOf));
      const stands = (id: string) => memories.get(id)?.retiredAt === null && !reworded.has(id);
      const open = group.filter((question) => sidesOf(question).every(stands));
      result.settled_meanwhile += group.length - open.length;
      const planned = await allFinished(
        open.map(({ id }, index) =>
          changeFor(context, open[index]!, memories, resolution, { models }).then(
            (change) => [{ id, change }],
            (error) => {
              if (!(error instanceof Refusal)) throw error;
              result.skipped.push({ id, reason: error.message });
              return [];
            },
          ),
        ),
      ).then((lists) => lists.flat());
      for (const [index, outcome] of (await apply(planned.map(({ change }) => change))).entries()) {
        const { id, change } = planned[index]!;
        if (outcome !== 'applied') {
          result.skipped.push({ id, reason: `Nothing was changed: ${SETBACKS[outcome]}.` });
          continue;
        }
        result.resolved++;
        for (const step of change.steps)
          if ((editOf(step).text?.content ?? step.memory.content) !== step.memory.content) reworded.add(step.memory.id);
      }
    }
    return result;
  });
}
