import { sql } from 'kysely';

/** SQL condition that excludes tombstoned memories. `idColumn` holds a memory id, and must be qualified by its table. */
export const isNotTombstoned = (idColumn: string) =>
  sql<boolean>`not exists (select from cems_tombstones tombstone where tombstone.memory_id = ${sql.ref(idColumn)})`;
