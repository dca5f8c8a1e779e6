import { idsOf } from '../../collections.ts';
import { counted } from '../../counted.ts';
import { EXIT, UsageError } from '../../errors.ts';
import { forget } from '../../review/forget/forget.ts';
import { type ForgetPlan, type ForgetRequest, planForget } from '../../review/forget/plan-forget.ts';
import { confirm } from '../confirm.ts';
import type { GlobalOptions, Result, Session } from '../execute.ts';
import { renderForgetPlan } from '../render/forget-plan.ts';
import { wrap } from '../render/layout.ts';
import { withUndoHint } from '../render/undo-hint.ts';

type Options = ForgetRequest & { user?: string; yes?: boolean } & GlobalOptions;

const MAX_LISTED_MEMORIES = 15;

export default async function forgetMemories(options: Options, session: Session): Promise<Result> {
  const { withContext, settings, signal } = session;
  const { ids, matching, user, project, hard, yes, verbose, quiet } = options;
  if (ids.length > 0 === (matching !== undefined))
    throw new UsageError('Give the ids of memories, or --matching TEXT, and not both.');
  if (project && !matching) throw new UsageError('--project is only for --matching.');
  const plan = await withContext((context) => planForget(context, options), { user });
  const action = describeAction(plan);
  if (action && (matching || hard)) {
    const listsAll = verbose || (hard && !yes);
    if (!(yes && quiet)) process.stderr.write(`${renderForgetPlan(plan, listsAll ? Infinity : MAX_LISTED_MEMORIES)}\n`);
    if (!yes && !(await confirm(action, signal)))
      return { data: { forgotten: [] }, text: () => 'Nothing was forgotten.' };
  }

  const done = await withContext((context) => forget(context, plan), { user });
  const count = counted(done.forgotten.length, 'memory');
  const redaction =
    done.redacted.length > 0 ? `, and removed "Earlier" lines from ${counted(done.redacted.length, 'memory')}` : '';
  const outcome = hard
    ? wrap(`Destroyed ${count}${redaction}.`)
    : withUndoHint(`Forgot ${count}${redaction}.`, done.run_id, settings);
  const notes = [...done.notes];
  if (plan.pinned.length > 0 && !hard)
    notes.unshift(`Spared ${counted(plan.pinned.length, 'pinned memory')}. "cems forget ID" says what lifts that.`);
  return {
    data: { ...done, spared: idsOf(plan.pinned) },
    text: () => [outcome, ...notes.map(wrap)].join('\n'),
    problems: done.problems,
    exitCode: done.problems.length > 0 ? EXIT.workLeft : EXIT.done,
  };
}

/** Completes "This will …". Empty if the plan changes no memory. */
function describeAction({ memories, tombstoned, lineMatches, hard }: ForgetPlan): string {
  const count = memories.length + tombstoned.length;
  const actions = [
    count > 0 &&
      (hard ? `destroy ${counted(count, 'memory')} and all that was merged in` : `forget ${counted(count, 'memory')}`),
    lineMatches.length > 0 && `remove "Earlier" lines from ${counted(lineMatches.length, 'memory')}`,
  ].filter(Boolean);
  return actions.length > 0 ? actions.join(', and ') + (hard ? ', for good' : '') : '';
}
