import { EXIT } from '../../errors.ts';
import { edit } from '../../review/edit.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Result, Session } from '../execute.ts';
import { hang, wrap } from '../render/layout.ts';
import { withUndoHint } from '../render/undo-hint.ts';
import { wordDiff } from '../render/word-diff.ts';

export default async function editOne({ id, text }: { id: string; text: string }, session: Session): Promise<Result> {
  const data = await session.withContext((context) => edit(context, id, text, session.signal));
  const done = `${data.run_id ? 'Edited' : 'That is already the text of'} ${shortId(data.memory_id)}.`;
  const lines = [hang('  ', wordDiff(data.earlier_content, text)), withUndoHint(done, data.run_id, session.settings)];
  const { problems } = data;
  return {
    data,
    text: () => [...lines, ...data.notes.map(wrap)].join('\n'),
    problems,
    exitCode: problems.length > 0 ? EXIT.workLeft : EXIT.done,
  };
}
