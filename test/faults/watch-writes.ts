import { watch } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BenchStore } from '../bench/store.ts';

/** Tells of each write as it begins, until what it gives is called. It may miss a short one. */
export type WatchWrites = (onWrite: () => void) => Promise<() => unknown>;

/** Each file that appears or goes beside this one is a step of a write. */
export const writesToFile =
  (path: string): WatchWrites =>
  async (onWrite) => {
    const watcher = watch(dirname(path), (event) => event === 'rename' && onWrite());
    return () => watcher.close();
  };

const WRITERS = `select virtualtransaction from pg_locks
  where database = (select oid from pg_database where datname = current_database()) and relation = $1::regclass
    and mode in ('RowExclusiveLock', 'AccessExclusiveLock')`;

/** Each transaction that locks the table to change it is a write. Nobody can look into an embedded store that is at work. */
export const writesToTable =
  (store: BenchStore, table: string): WatchWrites =>
  async (onWrite) => {
    if (!store.env.CEMS_DATABASE_URL) return () => {};
    let isWatching = true;
    const seen = new Set<string>();
    const watching = store.use(async (client) => {
      for (; isWatching; await sleep(2))
        for (const { virtualtransaction } of (await client.query({ name: 'writers', text: WRITERS, values: [table] }))
          .rows)
          if (!seen.has(virtualtransaction) && seen.add(virtualtransaction)) onWrite();
    });
    return () => {
      isWatching = false;
      return watching;
    };
  };
