import { sql } from 'kysely';
import { IS_FILTERED } from '../../store/db/access.ts';
import type { Connection } from '../../store/db/connect-server.ts';
import { verbatim } from '../../store/db/in-schema.ts';
import { query } from '../../store/db/store.ts';

export interface Column {
  name: string;
  /** Such as `vector`. */
  base: string;
  /** As SQL spells it, with its size and without. A cast to the first would silently cut a long text. */
  type: string;
  cast: string;
  size: number | null;
  generated: boolean;
  required: boolean;
}

export interface Table {
  schema: string;
  name: string;
  /** With its schema, quoted where SQL needs that. */
  title: string;
  columns: Column[];
  uniques: string[][];
  /** The titles of the tables that its foreign keys point to, and of those whose keys point to it. */
  parents: string[];
  dependents: string[];
  /** What this role lacks on it, as the statement that grants it. */
  grantToRead: string | null;
  grantToWrite: string | null;
  owned: boolean;
  /** Row-level security may hide rows from this role. */
  filtered: boolean;
}

export interface Catalog {
  tables: Table[];
  /** The names of the LangChain collections in a table's parent, by the table's title. */
  collections: Map<string, string[]>;
}

export const isVector = ({ base }: Column): boolean => base === 'vector' || base === 'halfvec';
export const isJson = ({ base }: Column): boolean => base === 'json' || base === 'jsonb';
export const columnOf = (table: Table, name: string) => table.columns.find((column) => column.name === name);
export const hasColumns = (table: Table, ...names: string[]) => names.every((name) => columnOf(table, name));
export const isNamed = ({ schema, name, title }: Table, wanted: string) =>
  [name, `${schema}.${name}`, title].includes(wanted);
export const nameIn = ({ schema, name }: Table) => sql.id(schema, name);

export const parentsOf = ({ tables }: Pick<Catalog, 'tables'>, table: Table) =>
  tables.filter(({ title }) => table.parents.includes(title));

const titleOf = (oid: string) =>
  sql`(select relnamespace::regnamespace || '.' || quote_ident(relname) from pg_class where oid = ${sql.ref(oid)})`;

const grantOf = (privileges: string[]) => sql`nullif(concat_ws(' ',
  case when not has_schema_privilege(t.relnamespace, 'usage')
    then format('GRANT USAGE ON SCHEMA %s TO %I;', t.relnamespace::regnamespace, current_user) end,
  (select format('GRANT %s ON %s TO %I;', string_agg(privilege, ', '), ${titleOf('t.oid')}, current_user)
    from unnest(${privileges}::text[]) privilege where not has_table_privilege(t.oid, privilege) having count(*) > 0)), '')`;

/** The tables that have vectors, and those that they point to, outside the schemas of cems. */
export async function readCatalog(connection: Connection): Promise<Catalog> {
  const run = query(verbatim(connection));
  const tables = await run<Table>`
    with holders as (
      select attrelid as oid from pg_attribute
      where atttypid in (select oid from pg_type where typname in ('vector', 'halfvec')) and not attisdropped
      union select oid from pg_class where relname = 'store')
    select nspname as schema, relname as name, ${titleOf('t.oid')} as title,
      (select json_agg(json_build_object('name', attname, 'base', typname, 'type', format_type(atttypid, atttypmod),
          'cast', format_type(atttypid, -1), 'size', nullif(atttypmod, -1), 'generated', attgenerated <> '',
          'required', attnotnull) order by attnum)
        from pg_attribute join pg_type y on y.oid = atttypid where attrelid = t.oid and attnum > 0) as columns,
      to_json(array(
        select to_json(array(select attname from pg_attribute where attrelid = t.oid and attnum = any(indkey)))
        from pg_index where indrelid = t.oid and indisunique and indpred is null and indexprs is null)) as uniques,
      array(select ${titleOf('confrelid')} from pg_constraint where conrelid = t.oid and contype = 'f') as parents,
      array(select ${titleOf('conrelid')} from pg_constraint where confrelid = t.oid and conparentid = 0) as dependents,
      ${grantOf(['SELECT'])} as "grantToRead", ${grantOf(['SELECT', 'INSERT', 'UPDATE', 'DELETE'])} as "grantToWrite",
      pg_has_role(relowner, 'usage') as owned, ${IS_FILTERED} as filtered
    from pg_class t join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p') and not relispartition and relpersistence <> 't' and nspname !~ '^cems_mirror_'
      and (t.oid in (table holders) or t.oid in (select confrelid from pg_constraint where conrelid in (table holders)))
    order by 3`;
  const collections = new Map<string, string[]>();
  for (const table of tables) {
    const parent = collectionsOf({ tables }, table);
    if (!parent || parent.grantToRead) continue;
    const rows = await run<{
      name: string;
    }>`select distinct name from ${nameIn(parent)} where name is not null order by 1`;
    collections.set(
      table.title,
      rows.map(({ name }) => name),
    );
  }
  return { tables, collections };
}

export const collectionsOf = (catalog: Pick<Catalog, 'tables'>, table: Table) =>
  hasColumns(table, 'collection_id')
    ? parentsOf(catalog, table).find((parent) => hasColumns(parent, 'uuid', 'name', 'cmetadata'))
    : undefined;
