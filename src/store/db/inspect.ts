import { CemsError } from '../../errors.ts';
import { filteredTables } from './access.ts';
import type { Connection } from './connect-server.ts';
import { DOCUMENT_COLUMN_NAMES, detectSchemaFeatures, RELATIONS_TABLE } from './schema-features.ts';
import { query, type Store } from './store.ts';

interface Found extends Pick<Store, 'hasRelations' | 'vectorSchema'> {
  columnNames: string[];
  hasMemories: boolean;
  hasOwnTables: boolean;
  role: string;
  filtered: string | null;
  vectorsBarred: boolean | null;
}

/** What a database holds, in one round trip. Refuses one that this role cannot see whole. */
export async function inspectTables(connection: Connection) {
  const [found] = await query(connection)<Found>`
    select to_regclass('memory_documents') is not null as "hasMemories",
      to_regclass('cems_migrations') is not null as "hasOwnTables",
      ${DOCUMENT_COLUMN_NAMES} as "columnNames",
      (select bool_and(has_table_privilege(${RELATIONS_TABLE}, privilege)) is true
        from unnest(array['select', 'insert', 'delete']) privilege) as "hasRelations",
      quote_ident(current_user) as role, ${filteredTables(connection)} as filtered,
      coalesce(extnamespace::regnamespace::text, quote_ident(current_schema())) as "vectorSchema",
      not has_schema_privilege(extnamespace, 'usage') as "vectorsBarred"
    from (select) one left join pg_extension on extname = 'vector'`;
  const { role, filtered, vectorsBarred, columnNames, hasRelations, ...tables } = found!;
  const refuse = (why: string) => new CemsError(`Cannot use ${connection.name}: ${why}`);
  if (filtered && tables.hasMemories) {
    throw refuse(
      `row-level security may hide rows of ${filtered} from this role. Run ALTER ROLE ${role} BYPASSRLS as a superuser, or see docs/connect-a-store.md for a policy that shows it every row.`,
    );
  }
  if (vectorsBarred) {
    throw refuse(`this role may not use pgvector. Run GRANT USAGE ON SCHEMA ${tables.vectorSchema} TO ${role}.`);
  }
  return { ...tables, ...detectSchemaFeatures(columnNames, hasRelations) };
}

/** For a store that stays open while a CEMS server may migrate its tables, or a policy hide their rows. */
export async function refreshSchemaFeatures(store: Store): Promise<void> {
  Object.assign(store, await inspectTables(store));
}
