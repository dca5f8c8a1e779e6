import { setPinned } from '../../review/pin.ts';
import type { Result, Session } from '../execute.ts';
import { renderChanged } from '../render/undo-hint.ts';

export default async function unpin({ ids }: { ids: string[] }, { withContext, settings }: Session): Promise<Result> {
  const data = await withContext((context) => setPinned(context, ids, 'unpin'));
  return { data, text: () => renderChanged('Unpinned', 'unpinned', data, settings) };
}
