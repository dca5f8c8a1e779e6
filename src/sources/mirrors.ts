// Where mirrors are kept. Each is a schema, and the comment on its `cems_source` says what it mirrors.
import { sql } from 'kysely';
import { hashOf } from '../rules/memory.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { verbatim } from '../store/db/in-schema.ts';
import { query, transact } from '../store/db/store.ts';
import { MIGRATION_LOCK } from '../store/ledger/migrate.ts';

/** Never a role's name: through "$user" in its search path, an application would create its tables there. */
export const schemaOf = (place: string): string => `cems_mirror_${hashOf(place).slice(0, 12)}`;

/** Returns the schema for a new mirror. A mirror keeps its schema when its source is renamed, so the usual name may be in use. */
export function chooseSchema(sourceId: string, mirrors: ListedMirror[]): string {
  const isInUse = (schema: string) => mirrors.some((mirror) => mirror.schema === schema && mirror.place);
  let schema = schemaOf(sourceId);
  while (isInUse(schema)) schema = schemaOf(schema);
  return schema;
}

export const parseSourceId = (sourceId: string) =>
  JSON.parse(sourceId) as [kind: string, ...location: [string, ...string[]]];

export const isFileSourceId = (sourceId: string): boolean => parseSourceId(sourceId)[0] === 'file';

export type ListedMirror = { schema: string; place: string; readable: boolean; owned: boolean };

export const listMirrors = (connection: Connection) =>
  query(verbatim(connection))<ListedMirror>`
    select nspname as schema, coalesce(obj_description(c.oid, 'pg_class'), '') as place,
      has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select') as readable,
      has_schema_privilege(n.oid, 'usage') and pg_has_role(relowner, 'usage') as owned
    from pg_namespace n join pg_class c on c.relnamespace = n.oid and relname = 'cems_source'
    where nspname ~ '^cems_mirror_[0-9a-f]{12}$' order by 1`;

/** Under the migration lock, since two concurrent `comment` statements on one table fail. */
export const labelMirror = (connection: Connection, schema: string, place: string) =>
  transact(verbatim(connection), async (transaction) => {
    const run = query(transaction);
    await run`select pg_advisory_xact_lock(${MIGRATION_LOCK})`;
    const [{ statement } = { statement: '' }] = await run<{ statement: string }>`
      select format('comment on table %I.cems_source is %L', ${schema}::text, ${place}::text) as statement`;
    await run`${sql.raw(statement)}`;
  });
