import { restore } from '../../review/restore.ts';
import type { Result, Session } from '../execute.ts';
import { renderChanged } from '../render/undo-hint.ts';

export default async function restoreAll(
  { ids }: { ids: string[] },
  { withContext, settings }: Session,
): Promise<Result> {
  const data = await withContext((context) => restore(context, ids));
  return { data, text: () => renderChanged('Restored', 'live', data, settings) };
}
