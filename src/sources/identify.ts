import { randomUUID } from 'node:crypto';
import { derivedId, hashOf } from '../rules/memory.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { json, query } from '../store/db/store.ts';
import type { Found } from './adapter.ts';
import { userIdOf } from './as-memory.ts';

/**
 * Gives each row its memory's id: the one that it has, or that of the retired memory which it brings back. A new one gets
 * the application's own id, or if that has been used one that is made from its key.
 */
export async function identify<Row extends Found>(mirror: Connection, rows: Row[]): Promise<(Row & { id?: string })[]> {
  const asked = rows.map(({ key, entry }, position) => ({
    key,
    position,
    ...(typeof entry !== 'string' && {
      ids: [entry.id ?? [], derivedId(key)].flat(),
      hash: hashOf(entry.text),
      owner: userIdOf(entry),
    }),
  }));
  const answers = await query(mirror)<{ own: string | null; free: string[] }>`
    select coalesce((select memory_id from cems_rows where key = r.key), (
        select memory_id from cems_saved s where key = r.key and (
          select deleted_at is not null and content_hash = r.hash and user_id = r.owner from memory_documents where id = s.memory_id)
        limit 1)) as own,
      to_json(array(
        select wanted from unnest(ids) wanted where coalesce((select false from memory_documents where id = wanted),
          (select false from cems_watched where memory_id = wanted),
          (select false from cems_retired where memory_id = wanted), true))) as free
    from jsonb_to_recordset(${json(asked)}) as r(key text, position int, ids uuid[], hash text, owner uuid) order by position`;
  const given = new Set<string>();
  return rows.map((row, index) => {
    if (typeof row.entry === 'string') return row;
    const { own, free } = answers[index]!;
    const id = own ?? free.find((each) => !given.has(each)) ?? randomUUID();
    given.add(id);
    return { ...row, id };
  });
}
