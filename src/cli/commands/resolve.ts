import { EXIT, UsageError } from '../../errors.ts';
import { findQuestion, type QuestionFilter } from '../../review/questions.ts';
import { RESOLUTIONS, type Resolution } from '../../review/resolutions.ts';
import { resolve } from '../../review/resolve.ts';
import { planAll, resolveAll } from '../../review/resolve-all.ts';
import { shortId } from '../../rules/short-id.ts';
import { confirm } from '../confirm.ts';
import type { Result, Session } from '../execute.ts';
import { describeBulk, renderBulkOutcome, renderBulkSample } from '../render/bulk.ts';
import { lostFacts } from '../render/lost-facts.ts';
import { withUndoHint } from '../render/undo-hint.ts';

interface Options extends QuestionFilter {
  id?: string;
  resolution?: string;
  all?: boolean;
  text?: string;
  user?: string;
  yes?: boolean;
}

const MOST_NAMED = 10;

export default async function resolveSome(options: Options, session: Session): Promise<Result> {
  const { withContext, signal, settings } = session;
  const { all, text, user, kind, project } = options;
  const [id, resolution] = (all ? [options.resolution, options.id] : [options.id, options.resolution]) as [
    string?,
    Resolution?,
  ];
  if (!resolution || !RESOLUTIONS.includes(resolution) || Boolean(all) === Boolean(id))
    throw new UsageError(`Give an id or --all, and then a resolution: ${RESOLUTIONS.join(', ')}.`);
  if (!id) return resolveMany(resolution, options, session);

  const data = await withContext(
    async (context) =>
      resolve(context, await findQuestion(context, id, { kind, project }), resolution, { text, signal }),
    { user },
  );
  const done = `Closed ${shortId(data.conflict_id)} with ${resolution}.${lostFacts(data)}`;
  return { data, text: () => withUndoHint(done, data.run_id, settings) };
}

async function resolveMany(resolution: Resolution, options: Options, session: Session): Promise<Result> {
  const { withContext, signal, settings } = session;
  const { user, kind, project, yes, text } = options;
  if (text !== undefined) throw new UsageError('--text is for one merge, not for --all.');
  const plan = await withContext((context) => planAll(context, resolution, { kind, project }), { user });
  if (plan.questions.length > 0 && !yes && !(await confirm(describeBulk(plan), signal, renderBulkSample(plan))))
    return { data: { resolved: 0 }, text: () => 'Nothing was decided.' };

  const done = await withContext((context) => resolveAll(context, plan, signal), { user });
  return {
    data: { ...done, undated: plan.undated, pairs_not_asked: plan.pairs_not_asked },
    text: () => withUndoHint(renderBulkOutcome(plan, done), done.run_id, settings),
    problems: done.skipped.slice(0, MOST_NAMED).map(({ id, reason }) => `${shortId(id)}: ${reason}`),
    exitCode: done.skipped.length > 0 ? EXIT.workLeft : EXIT.done,
  };
}
