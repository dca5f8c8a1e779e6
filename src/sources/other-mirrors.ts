// Mirrors that a command reaches without their source: that of a missing source, and those of a table's former names.
import { existsSync } from 'node:fs';
import type { Settings } from '../settings/load-settings.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { inSchema } from '../store/db/in-schema.ts';
import { type OtherMirror, Setback } from '../store/db/mirror.ts';
import { storeOn } from '../store/db/open-store.ts';
import { query, type Store, transact } from '../store/db/store.ts';
import { lockMirror } from '../store/mirror/tombstone-expiry.ts';
import { createTombstones } from '../store/mirror/tombstones.ts';
import { isFileSourceId, type ListedMirror, listMirrors, parseSourceId } from './mirrors.ts';
import { hasGone } from './recognise.ts';
import { readCatalog } from './tables/catalog.ts';

/** Opens a mirror without reading its source. If `isSourceMissing`, every row counts as absent and is tombstoned. */
export async function openWithoutSource(
  connection: Connection,
  settings: Settings,
  { schema, place }: ListedMirror,
  isSourceMissing: boolean,
): Promise<Store> {
  const store = await storeOn(inSchema(connection, schema), settings);
  store.mirror = {
    isFiles: isFileSourceId(place),
    pulled: { leftAlone: {} },
    pull: async () => ({ leftAlone: {} }),
    transact: (work) => transact(store, work),
    push: () => Promise.reject(new Setback('blocked')),
    preview: () => undefined,
    takeProblems: () => [],
    readPartitionKeys: () => undefined,
    findOutsideMemories: async () => [],
    listOtherMirrors: async () => [],
  };
  if (isSourceMissing) await tombstoneAllRows(store);
  return store;
}

export const tombstoneAllRows = (store: Store) =>
  transact(store, async (transaction) => {
    await lockMirror(transaction);
    const rows = await query(transaction)<{ key: string }>`select key from cems_rows`;
    await createTombstones(
      transaction,
      rows.map(({ key }) => key),
    );
  });

/**
 * Lists the mirrors, other than that of `ownSourceId`, whose source is missing (as after a rename) or is the same table
 * under another kind of setting.
 */
export async function listOtherMirrors(connection: Connection, settings: Settings, ownSourceId: string) {
  const others = (await listMirrors(connection)).filter(({ place }) => place && place !== ownSourceId);
  const catalog = others.some(({ place }) => !isFileSourceId(place)) ? await readCatalog(connection) : undefined;
  const getTableName = (sourceId: string) => parseSourceId(sourceId).slice(1, 3).join('.');
  return others.flatMap((listed): OtherMirror<Store> | [] => {
    const { schema, place, owned } = listed;
    const isFiles = isFileSourceId(place);
    // On a PostgreSQL server, a file may be on another host.
    const isSourceMissing = isFiles
      ? connection.embedded && !existsSync(parseSourceId(place)[1])
      : hasGone(catalog!, place);
    if (!isSourceMissing && (isFiles || getTableName(place) !== getTableName(ownSourceId))) return [];
    // Only the command's own store closes the connection.
    const borrowed = { ...connection, close: async () => {} };
    const open = () => openWithoutSource(borrowed, settings, listed, isSourceMissing);
    return { schema, isFiles, isSourceMissing, open: owned ? open : undefined };
  });
}
