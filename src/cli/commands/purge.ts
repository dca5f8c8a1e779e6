import { counted } from '../../counted.ts';
import { EXIT } from '../../errors.ts';
import { planPurge, purge } from '../../review/purge.ts';
import { confirm } from '../confirm.ts';
import type { Result, Session } from '../execute.ts';
import { wrap } from '../render/layout.ts';

type Options = { olderThan?: number; user?: string; yes?: boolean };

export default async function purgeRetired(options: Options, { withContext, signal }: Session): Promise<Result> {
  const { olderThan, user, yes } = options;
  const openOptions = { user, allowsMissingSource: true };
  const plan = await withContext((context) => planPurge(context, olderThan), openOptions);
  const criteria = [
    olderThan !== undefined && `retired ${counted(olderThan, 'day')} ago or more`,
    plan.absentIds.length > 0 && 'no longer in the source',
    (plan.remains || (olderThan === undefined && plan.absentIds.length === 0)) && 'left over from erased texts',
  ].filter(Boolean);
  const describeMemories = (count: number) => `${counted(count, 'memory')} ${criteria.join(', or ')}`;
  const count = plan.ids.length + plan.absentIds.length;
  const mergedIn = plan.absentIds.length > 0 ? ', and all that was merged into them' : '';
  const isConfirmed =
    count === 0 || yes || (await confirm(`destroy ${describeMemories(count)}${mergedIn}, for good`, signal));
  if (!isConfirmed) return { data: { destroyed: 0 }, text: () => wrap(`Destroyed ${describeMemories(0)}.`) };

  const data = await withContext((context) => purge(context, plan, signal), openOptions);
  const lines = [`Destroyed ${describeMemories(data.destroyed)}.`];
  if (data.erased_memories > 0)
    lines.push(`Cleared the records of ${counted(data.erased_memories, 'erased or derived memory')}.`);
  if (olderThan === undefined) lines.push('To destroy retired memories too, pass --older-than DAYS.');
  return {
    data,
    text: () => [...lines, ...data.notes].map(wrap).join('\n'),
    problems: data.problems,
    exitCode: data.problems.length > 0 ? EXIT.workLeft : EXIT.done,
  };
}
