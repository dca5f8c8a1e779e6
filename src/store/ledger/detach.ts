import { sql } from 'kysely';
import type { Connection } from '../db/connect-server.ts';
import { verbatim } from '../db/in-schema.ts';
import { query, transact } from '../db/store.ts';

/** What would go with the tables that cems added to a store or a mirror. */
export async function readAdditions(connection: Connection) {
  const [found] = await query(connection)<{
    changes: number;
    retired: number;
    running: boolean;
    createdByCems: boolean;
  }>`
    select (select count(*)::int from cems_changes where undone_at is null and not sealed) as changes,
      (select count(*)::int from memory_documents where deleted_at is not null) as retired,
      not ${connection.embedded} and exists (
        select from cems_runs where finished_at is null and heartbeat_at > now() - interval '15 seconds') as running,
      (select created_by_cems from cems_store) as "createdByCems"`;
  return found!;
}

export const dropMirror = (connection: Connection, schema: string) =>
  query(verbatim(connection))`drop schema ${sql.id(schema)} cascade`;

const TABLES = `migrations store runs locks visits changes steps earlier_chunks retired holds answers answer_sources
  fingerprints checks waiting_pairs summaries known_vectors staged_chunks imported ages last_imports pauses model_quirks
  trust watched lineage erased tombstones residuals relations`.split(/\s+/);

/** By name, since a table of somebody else's may begin with `cems_` too. */
export const dropBookkeeping = (connection: Connection) =>
  transact(connection, async (transaction) => {
    const run = query(transaction);
    await run`set local lock_timeout = '5s'`;
    await run`drop table if exists ${sql.join(TABLES.map((name) => sql.id(`cems_${name}`)))}`;
    await run`drop function if exists cems_seal_change, cems_forget_answer, cems_clear_short_text`;
    // Only cems makes this index, with the table that an older server lacks.
    const [own] = await run`select where to_regclass('memory_conflicts_doc_b') is not null`;
    if (own) await run`drop table memory_conflicts`;
  });
