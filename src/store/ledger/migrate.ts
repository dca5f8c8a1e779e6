import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { CemsError, EXIT } from '../../errors.ts';
import { settleAccess } from '../db/access.ts';
import type { Connection } from '../db/connect-server.ts';
import { isBusy } from '../db/explain-error.ts';
import { verbatim } from '../db/in-schema.ts';
import { inspectTables } from '../db/inspect.ts';
import { query, transact } from '../db/store.ts';
import { createVectorIndex } from '../vectors/vector-index.ts';
import { bookkeeping } from './migrations/001-bookkeeping.ts';
import { ageing } from './migrations/002-ageing.ts';
import { textsByProject } from './migrations/003-texts-by-project.ts';
import { models } from './migrations/004-models.ts';
import { scrubbing } from './migrations/005-scrubbing.ts';
import { gates } from './migrations/006-gates.ts';
import { erasure } from './migrations/007-erasure.ts';
import { leftOver } from './migrations/008-left-over.ts';
import { tombstones } from './migrations/009-tombstones.ts';
import { distillation } from './migrations/010-distillation.ts';
import { memoryTables } from './migrations/memory-tables.ts';
import { mirrorTables } from './migrations/mirror-tables.ts';

/** A release only ever appends to this list. */
const MIGRATIONS = [
  bookkeeping,
  ageing,
  textsByProject,
  models,
  scrubbing,
  gates,
  erasure,
  leftOver,
  tombstones,
  distillation,
];
const MOST_ATTEMPTS = 40;
export const MIGRATION_LOCK = 0x63656d73;

export async function inspect(connection: Connection) {
  const found = await inspectTables(connection);
  const [applied] = found.hasOwnTables
    ? await query(connection)<{ version: number }>`select max(version) as version from cems_migrations`
    : [];
  const version = applied?.version ?? 0;
  if (version > MIGRATIONS.length) {
    throw new CemsError(
      `The ${connection.name} was last used by a newer release of cems (format ${version}; this one reads up to ${MIGRATIONS.length}). Upgrade cems.`,
    );
  }
  return { ...found, version, upToDate: version === MIGRATIONS.length };
}

/** The server's writes queue behind a migration that waits for its tables, so it waits briefly and tries again. */
export async function migrate(connection: Connection, width = 1536) {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    try {
      return await createMissing(connection, width);
    } catch (error) {
      if (!isBusy(error)) throw error;
      await sleep(1000);
    }
  }
  const message = 'A long transaction holds the memory tables, so cems cannot add its own. Try later.';
  throw new CemsError(message, EXIT.locked);
}

/** In one transaction. Of two processes that start together, the second finds it done. */
function createMissing(connection: Connection, width: number) {
  return transact(connection, async (transaction) => {
    const run = query(transaction);
    await run`select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
    await run`set local lock_timeout = '500ms'`;
    if (connection.schema) await enterSchema(transaction, connection.schema);
    // Also makes this connection see tables that were created while it waited.
    await run`create table if not exists cems_migrations (
      version integer primary key, applied_at timestamptz not null default now())`;
    const { hasMemories, hasTeams, version, vectorSchema } = await inspect(transaction);
    function execute(script: string) {
      // pgvector may be off the search path, and a CEMS server may have dropped the column that migration 003 reads.
      const qualified = script.split('embedding vector').join(`embedding ${vectorSchema}.vector`);
      const adapted = hasMemories && !hasTeams ? qualified.replaceAll('team_id::text', 'null::text') : qualified;
      return query(verbatim(transaction))`${sql.raw(adapted)}`;
    }
    if (!hasMemories) await execute(memoryTables(width));
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < version) continue;
      await execute(migration);
      await run`insert into cems_migrations (version) values (${index + 1})`;
      if (index === 0) await run`insert into cems_store (created_by_cems) values (${!hasMemories})`;
    }
    if (!hasMemories && connection.schema) await execute(mirrorTables);
    await settleAccess(transaction);
    const found = await inspect(transaction);
    // cems does not search by index, so one is of use only where others can connect.
    if (!hasMemories && !connection.embedded && !connection.schema)
      await createVectorIndex({ ...transaction, ...found });
    return found;
  });
}

/** Migrations name their tables plainly, and must find none of another store. */
async function enterSchema(transaction: Connection, schema: string): Promise<void> {
  const run = query(transaction);
  await run`create extension if not exists vector`;
  // "If not exists" would need the right to create one, even where an administrator has done that already.
  const exists = await run`select from pg_namespace where nspname = ${schema}`;
  if (exists.length === 0) await run`create schema ${sql.id(schema)}`;
  await run`select set_config('search_path', ${schema}, true)`;
}
