import { type RawBuilder, sql } from 'kysely';
import type { Connection } from './connect-server.ts';
import { RELATIONS_TABLE } from './schema-features.ts';
import { query, type Store } from './store.ts';

const IS_BOOKKEEPING = sql`relname like 'cems\\_%'`;
const tablesOf = ({ schema }: Connection) => sql`(
  select * from pg_class where relkind in ('r', 'p')
    and ${schema ? sql`relnamespace = to_regnamespace(${schema})` : sql`pg_table_is_visible(oid)`}
    and (${IS_BOOKKEEPING} or relname in ('users', 'teams', 'memory_documents', 'memory_chunks', 'memory_conflicts')))`;

/** Whether the policies of table `t` plainly leave a role every row, for every command. */
const policiesAdmit = (role: RawBuilder<unknown>) => sql`(
  select bool_and(polpermissive) and bool_or(polcmd = '*' and pg_get_expr(polqual, polrelid) = 'true') from pg_policy
  where polrelid = t.oid
    and exists (select from unnest(polroles) r where case r when 0 then true else pg_has_role(${role}, r, 'usage') end)
  ) is true`;

/** Whether this role may be shown only a part of table `t`, with no error. */
export const IS_FILTERED = sql`(row_security_active(t.oid) and not ${policiesAdmit(sql`current_user`)})`;

/** Null if there are none. */
export const filteredTables = (connection: Connection) => sql`(
  select string_agg(relname, ', ' order by relname) from ${tablesOf(connection)} t
  where relname <> 'teams' and ${IS_FILTERED})`;

/** What the jobs need and the role lacks, each as the statement that grants it. */
export async function missingPrivileges(connection: Connection): Promise<string[]> {
  const rows = await query(connection)<{ grant: string }>`
    select format('GRANT %s ON %s TO %I;', string_agg(privilege, ', '), t.oid::regclass, current_user) as grant
    from ${tablesOf(connection)} t, unnest(array['SELECT', 'INSERT', 'UPDATE', 'DELETE']) privilege
    where not has_table_privilege(t.oid, privilege) and relname <> 'teams' and (relname <> 'users' or privilege = 'SELECT')
    group by t.oid order by 1`;
  return rows.map(({ grant }) => grant);
}

/** Returns the statement that lets this role move relations to survivors, if the store has relations and it may not. */
export async function findMissingRelationsGrant(store: Store): Promise<string | undefined> {
  if (store.hasRelations) return undefined;
  const [row] = await query(store)<{ grant: string }>`
    select format('GRANT SELECT, INSERT, DELETE ON memory_relations TO %I;', current_user) as grant where ${RELATIONS_TABLE} is not null`;
  return row?.grant;
}

/**
 * Tables that are open to outsiders: PUBLIC, the roles that hosts give to web visitors, and any role that gets new tables
 * by default although it may not read every memory. Policies on a memory table are its operator's decision.
 */
export const listExposed = (connection: Connection) =>
  query(connection)<{ name: string; roles: string; madeByCems: boolean; owned: boolean }>`
    with outsiders as (
      select 0::oid as role, 'public' as label union all
      select o.oid, quote_ident(rolname) from pg_roles o, pg_class t
      where t.oid = 'memory_documents'::regclass and rolname <> current_user and not pg_has_role(o.oid, relowner, 'usage')
        and (rolname ~ '(^|_)(anon|anonymous|authenticated)($|_)'
          or o.oid in (select (aclexplode(defaclacl)).grantee from pg_default_acl where defaclobjtype = 'r')
            and not (has_table_privilege(o.oid, t.oid, 'select')
              and (not relrowsecurity or rolbypassrls or ${policiesAdmit(sql`o.oid`)}))))
    select t.oid::regclass::text as name, string_agg(label, ', ' order by label) as roles,
      pg_has_role(relowner, 'usage') as owned,
      ${IS_BOOKKEEPING} or (select created_by_cems from cems_store)
        or (relname = 'memory_conflicts' and to_regclass('memory_conflicts_doc_b') is not null) as "madeByCems"
    from ${tablesOf(connection)} t, outsiders
    where (${IS_BOOKKEEPING} or not relrowsecurity) and role <> relowner
      and (has_any_column_privilege(role, t.oid, 'select, insert, update') or has_table_privilege(role, t.oid, 'delete'))
    group by t.oid, relname, relowner order by 1`;

/** After a migration: a role that wrote the journal gets the new tables, and outsiders lose all that cems made. */
export async function settleAccess(transaction: Connection): Promise<void> {
  const run = query(transaction);
  const grants = await run<{ grant: string }>`
    select format('grant select, insert, update, delete on %s to %s', t.oid::regclass, grantee::regrole) as grant
    from ${tablesOf(transaction)} t, aclexplode((
      select coalesce(relacl, acldefault('r', relowner)) from pg_class where oid = 'cems_changes'::regclass))
    where ${IS_BOOKKEEPING} and privilege_type = 'INSERT' and grantee not in (0, relowner) and pg_has_role(relowner, 'usage')`;
  await run`${sql.raw(grants.map(({ grant }) => grant).join(';'))}`;
  const revokes = (await listExposed(transaction))
    .filter(({ madeByCems, owned }) => madeByCems && owned)
    .map(({ name, roles }) => `revoke all on ${name} from ${roles} cascade`);
  await run`${sql.raw(revokes.join(';'))}`;
}
