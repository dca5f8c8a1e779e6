import { sum } from '../../collections.ts';
import { counted } from '../../counted.ts';
import { type Attachment, detach, findAttachments } from '../../review/detach.ts';
import { withConnection } from '../../store/db/open-store.ts';
import { confirm } from '../confirm.ts';
import type { Result, Session } from '../execute.ts';
import { wrap } from '../render/layout.ts';

export default async function detachStore({ yes }: { yes?: boolean }, { settings, signal }: Session): Promise<Result> {
  const found = await withConnection(settings, { signal }, (connection) => findAttachments(connection, settings));
  const what = found.map(({ schema }) => (schema ? `the schema ${schema}` : 'the tables named cems_*')).join(' and ');
  const data = {
    removed: found.map(({ schema }) => schema ?? 'cems_*'),
    changes_no_longer_undoable: sum(found.map(({ changes }) => changes)),
    retired_destroyed: sum(found.map(({ schema, retired }) => (schema ? retired : 0))),
  };
  if (found.length === 0) return { data, text: () => 'cems has added nothing there.' };
  if (!yes && !(await confirm(`remove ${what}. ${consequences(data, found)}`, signal)))
    return { data: { removed: [] }, text: () => 'Nothing was removed.' };
  await withConnection(settings, { signal }, (connection) => detach(connection, found));
  return {
    data,
    text: () => wrap(`Removed ${what}. Remove cems from cron or systemd too, or its next run starts afresh.`),
  };
}

function consequences(data: { changes_no_longer_undoable: number; retired_destroyed: number }, found: Attachment[]) {
  const destroyed = found.some(({ schema }) => schema)
    ? `, ${counted(data.retired_destroyed, 'retired memory')} can no longer be restored`
    : '';
  return `Live memories stay as they are. ${counted(data.changes_no_longer_undoable, 'change')} can then no longer be undone${destroyed}, and what was decided or paid for is forgotten`;
}
