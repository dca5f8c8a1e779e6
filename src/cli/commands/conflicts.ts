import { counted, number } from '../../counted.ts';
import type { ConflictStatus } from '../../rules/change.ts';
import { shortId } from '../../rules/short-id.ts';
import { listConflicts } from '../../store/memories/conflicts.ts';
import type { Result, Session } from '../execute.ts';
import { blocks, wrap } from '../render/layout.ts';
import { renderPair } from '../render/pair.ts';

type Options = { status: ConflictStatus; user?: string; project?: string; limit: number };

export default async function conflicts(
  { status, user, project, limit }: Options,
  { withContext }: Session,
): Promise<Result> {
  const data = await withContext(({ store, userId }) => listConflicts(store, { status, userId, project, limit }), {
    user,
  });
  const more = data.total > limit ? ` These are the newest ${number(limit)}; raise --limit to see more.` : '';
  const pairs = () => data.conflicts.map((conflict) => renderPair(shortId(conflict.id), conflict));
  return { data, text: () => blocks(...pairs(), wrap(`${counted(data.total, `${status} conflict`)}.${more}`)) };
}
