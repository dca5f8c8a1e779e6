import { counted, number } from '../../counted.ts';
import { EXIT } from '../../errors.ts';
import { describeDestroyedChanges, undoRun } from '../../review/undo-run.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Result, Session } from '../execute.ts';
import { wrap } from '../render/layout.ts';
import { lostFacts } from '../render/lost-facts.ts';

export default async function undo(
  { run, retry }: { run: string; retry?: boolean },
  { withContext }: Session,
): Promise<Result> {
  const data = await withContext((context) => undoRun(context, run, retry));
  const { undone, already_undone, skipped, no_longer_in_journal } = data;
  const problems = skipped.map(
    ({ kind, memory_ids, reason }) =>
      `Skipped a change (${[kind, ...memory_ids.slice(0, 5).map(shortId)].join(' ')}): ${reason}.`,
  );
  if (no_longer_in_journal > 0) problems.push(describeDestroyedChanges(no_longer_in_journal));
  const earlier = already_undone > 0 ? ` ${number(already_undone)} had been undone before.` : '';
  const none = undone + already_undone + skipped.length === 0 ? ' The journal has no change of it.' : '';
  return {
    data,
    text: () =>
      wrap(
        `Undid ${counted(undone, 'change')} of run ${shortId(data.undid_run)}.${earlier}${none}${retry ? ' Later runs decide afresh.' : ''}${lostFacts(data)}`,
      ),
    problems,
    exitCode: problems.length > 0 ? EXIT.workLeft : EXIT.done,
  };
}
