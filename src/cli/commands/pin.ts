import { setPinned } from '../../review/pin.ts';
import type { Result, Session } from '../execute.ts';
import { renderChanged } from '../render/undo-hint.ts';

export default async function pin({ ids }: { ids: string[] }, { withContext, settings }: Session): Promise<Result> {
  const data = await withContext((context) => setPinned(context, ids, 'pin'));
  return { data, text: () => renderChanged('Pinned', 'pinned', data, settings) };
}
