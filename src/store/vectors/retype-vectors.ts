import { sql } from 'kysely';
import { verbatim } from '../db/in-schema.ts';
import { pgvector, query, type Store } from '../db/store.ts';
import { allowIndexMemory, createVectorIndex, maxIndexWidth } from './vector-index.ts';
import { readVectorSpace } from './vector-space.ts';

export const lockChunks = (transaction: Store) => query(transaction)`lock table memory_chunks in access exclusive mode`;

/** Gives `memory_chunks.embedding` a new model and width, inside a transaction. `fill` writes the new vectors. */
export async function retypeVectors(transaction: Store, model: string, width: number, fill?: () => Promise<void>) {
  const run = query(transaction);
  await lockChunks(transaction);
  const earlier = await readVectorSpace(transaction);
  const table = [transaction.schema ?? [], 'memory_chunks'].flat();
  const column = { table, name: 'embedding', type: earlier.type, width: earlier.width, required: true };
  const indexes = await retypeColumn(transaction, column, width, fill);
  await run`update cems_store set vector_model = ${model}, vector_space = vector_space + 1`;
  // A server's table gets an index only in place of the one that too great a width cost it.
  const wantsIndex = earlier.createdByCems
    ? !transaction.embedded && !transaction.schema
    : (earlier.width ?? 0) > maxIndexWidth(earlier.type);
  if (wantsIndex && indexes === 0) await createVectorIndex(transaction);
}

interface VectorColumn {
  /** With its schema first, if that is needed. */
  table: string[];
  name: string;
  type: string;
  width: number | null;
  required: boolean;
}

/**
 * Empties a column and gives it another width. Its indexes and views are set aside while `fill` writes the new vectors,
 * and come back with their owners, options, comments, triggers and grants. Gives how many indexes it had.
 */
export async function retypeColumn(
  transaction: Store,
  column: VectorColumn,
  width: number,
  fill?: () => Promise<void>,
) {
  const run = query(verbatim(transaction));
  const execute = async (statements: string[]) => {
    for (const statement of statements) await run`${sql.raw(statement)}`;
  };
  const [table, name] = [sql.id(...column.table), sql.id(column.name)];
  const views = await dependentViews(transaction, column);
  const indexes = await vectorIndexes(transaction, column, width);
  await execute([...views.toReversed(), ...indexes].map(({ drop }) => drop));
  await run`alter table ${table} alter ${name} drop not null,
    alter ${name} type ${pgvector(transaction, column.type)}(${sql.lit(width)}) using null`;
  await fill?.();
  if (column.required) await run`alter table ${table} alter ${name} set not null`;
  await allowIndexMemory(transaction);
  const casts = new RegExp(`((?:::|\\.)(?:vector|halfvec|bit))\\(${column.width}\\)`, 'g');
  await execute(
    [...indexes, ...views].flatMap(({ create }) => create.map((each) => each.replace(casts, `$1(${width})`))),
  );
  return indexes.length;
}

/** True of the attribute `a` that it is this column. */
const isColumn = ({ table, name }: VectorColumn) => sql`a.attname = ${name}
  and a.attrelid = (select string_agg(quote_ident(part), '.') from unnest(${table}::text[]) part)::regclass`;

interface Dependent {
  drop: string;
  create: string[];
}

async function vectorIndexes(transaction: Store, column: VectorColumn, width: number): Promise<Dependent[]> {
  const indexes = await query(transaction)<{ name: string; definition: string; method: string }>`
    select distinct i.oid::regclass::text as name, pg_get_indexdef(i.oid) as definition, am.amname as method
    from pg_depend d join pg_class i on d.classid = 'pg_class'::regclass and i.oid = d.objid and i.relkind = 'i'
    join pg_am am on am.oid = i.relam
    join pg_attribute a on a.attrelid = d.refobjid and a.attnum = d.refobjsubid
    where ${isColumn(column)}`;
  return indexes.map(({ name, definition, method }) => {
    const limit = maxIndexWidth(definition.includes('halfvec') ? 'halfvec' : 'vector');
    const fits = width <= limit || definition.includes('::bit(') || !['hnsw', 'ivfflat'].includes(method);
    return { drop: `drop index ${name}`, create: fits ? [definition] : [] };
  });
}

/** Views that select the column, and views on those, in the order in which they can be created. */
const dependentViews = (transaction: Store, column: VectorColumn) => query(transaction)<Dependent>`
  with recursive found as (
    select r.ev_class as oid, 1 as depth
    from pg_depend d join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid
    join pg_attribute a on a.attrelid = d.refobjid and a.attnum = d.refobjsubid
    where ${isColumn(column)}
    union
    select r.ev_class, depth + 1
    from found join pg_depend d on d.refobjid = found.oid
    join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid and r.ev_class <> found.oid),
  views as (
    select c.*, c.oid::regclass as name, (select max(depth) from found where found.oid = c.oid) as depth,
      case c.relkind when 'm' then 'materialized view' else 'view' end as kind
    from pg_class c where c.oid in (select oid from found))
  select format('drop %s %s', kind, name) as drop,
    array[
      format('create %s %s %s as %s', kind, name, 'with (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid)),
      format('comment on %s %s is %L', kind, name, obj_description(oid, 'pg_class')),
      format('alter %s %s owner to %s', kind, name, relowner::regrole)]
    || array(select pg_get_indexdef(indexrelid) from pg_index where indrelid = views.oid)
    || array(select pg_get_triggerdef(t.oid) from pg_trigger t where tgrelid = views.oid)
    -- Default privileges would open the new view to roles that the old one was closed to.
    || array(
      select distinct format('revoke all on %s from %s', name, case grantee when 0 then 'public' else grantee::regrole::text end)
      from pg_default_acl, aclexplode(defaclacl) where defaclobjtype = 'r' and grantee <> relowner)
    || array(
      select format('grant %s %s on %s to %s %s', privilege_type, columns, name,
        case grantee when 0 then 'public' else grantee::regrole::text end, case when is_grantable then 'with grant option' end)
      from (select '' as columns, relacl as acl union all
        select format('(%I)', attname), attacl from pg_attribute where attrelid = views.oid) granted, aclexplode(acl)
    ) as create
  from views order by depth`;
