import { history } from '../../review/history.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Result, Session } from '../execute.ts';
import { blocks, table } from '../render/layout.ts';
import { renderMemory } from '../render/memories.ts';
import { renderPastChange, renderPastRefusal } from '../render/runs.ts';
import { safeLines } from '../render/safe-text.ts';

const stateRow = ({ said_on, id, replaced, text }: Awaited<ReturnType<typeof history>>['timeline'][number]) => [
  said_on,
  id ? shortId(id) : '',
  replaced ? 'earlier' : 'latest',
  safeLines(text),
];

export default async function showHistory({ id }: { id: string }, { withContext }: Session): Promise<Result> {
  const data = await withContext((context) => history(context, id));
  const none = data.changes.length === 0 && 'The journal has no change to this memory.';
  return {
    data,
    text: () =>
      blocks(
        renderMemory(data.memory),
        data.timeline.length > 0 && table(['Said', 'Memory', 'State', 'Timeline'], data.timeline.map(stateRow)),
        ...data.changes.map(renderPastChange),
        none,
        ...data.refused.map(renderPastRefusal),
      ),
  };
}
