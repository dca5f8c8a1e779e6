// A CEMS server links memories in `memory_relations`, one row for each direction. Its search and wiki follow the links.

import { sql } from 'kysely';
import type { Change } from '../../rules/change.ts';
import { ENTITY_PAGE_CATEGORY } from '../../rules/protection.ts';
import { json, query, type Store, uuids } from '../db/store.ts';

export interface JournaledChange {
  id: string;
  change: Change;
}

/** The server retires a memory that is linked to a page by this type, assuming that the page states it. */
const COMPILED_FROM = 'compiled_from';
/** A survivor of these kinds of change says no more than its duplicates, and so no more than their pages. */
const DUPLICATE_KINDS = ['merge', 'resolve'];

const hasSameKey = (alias: string, json: string) => {
  const member = (name: string) => sql`${sql.ref(json)}->>${sql.lit(name)}`;
  return sql`(${sql.id(alias, 'source_id')}, ${sql.id(alias, 'target_id')}, ${sql.id(alias, 'relation_type')})
    = ((${member('source_id')})::uuid, (${member('target_id')})::uuid, ${member('relation_type')})`;
};

/** Inserts each `relation` of the CTE `candidates` that is new, and journals it under its `change_id`. */
const INSERT_CANDIDATES = sql`
  added as materialized (
    select * from candidates c where not exists (select from memory_relations existing where ${hasSameKey('existing', 'c.relation')})),
  inserted as (
    insert into memory_relations select r.* from added, jsonb_populate_record(null::memory_relations, relation) r
    on conflict do nothing)`;

/** Gives each survivor the relations of the memories that were retired into it, and reverses that for an undo. */
export async function writeRelations(transaction: Store, changes: JournaledChange[]): Promise<void> {
  if (!transaction.hasRelations) return;
  await inheritRelations(transaction, changes);
  await reverseRelations(transaction, changes);
}

/** A retired memory keeps its own rows, which the server's readers skip, so that any restore finds them in place. */
async function inheritRelations(transaction: Store, changes: JournaledChange[]): Promise<void> {
  const moves = changes.flatMap(({ id, change: { kind, steps } }) =>
    steps.flatMap((step) =>
      step.action === 'retire' && step.into
        ? {
            change_id: id,
            retired_id: step.memory.id,
            survivor_id: step.into,
            is_duplicate: DUPLICATE_KINDS.includes(kind),
          }
        : [],
    ),
  );
  if (moves.length === 0) return;
  const retiredIds = uuids(moves.map((move) => move.retired_id));
  // Older servers have a surrogate `id`. Where there is none, that member is ignored.
  await query(transaction)`
    with moves as (
      select * from jsonb_to_recordset(${json(moves)}) as m(change_id uuid, retired_id uuid, survivor_id uuid, is_duplicate boolean)),
    moved as (
      select least(s.change_id, t.change_id) as change_id, coalesce(s.survivor_id, r.source_id) as source_id,
        coalesce(t.survivor_id, r.target_id) as target_id, r.relation_type, to_jsonb(r) as original
      from memory_relations r left join moves s on s.retired_id = r.source_id left join moves t on t.retired_id = r.target_id
      where (r.source_id = any(${retiredIds}) or r.target_id = any(${retiredIds}))
        and (r.relation_type <> ${COMPILED_FROM} or coalesce(s.is_duplicate, t.is_duplicate))),
    candidates as (
      select distinct on (source_id, target_id, relation_type) change_id,
        original || jsonb_build_object('id', gen_random_uuid(), 'source_id', source_id, 'target_id', target_id) as relation
      from moved where (select count(*) from memory_documents where id in (source_id, target_id) and deleted_at is null) = 2
      order by source_id, target_id, relation_type, change_id),
    ${INSERT_CANDIDATES}
    insert into cems_relations select change_id, true, relation from added`;
}

async function reverseRelations(transaction: Store, changes: JournaledChange[]): Promise<void> {
  const undos = changes.flatMap(({ id, change: { undoes } }) =>
    undoes ? { change_id: id, undone_id: undoes.id } : [],
  );
  if (undos.length === 0) return;
  await query(transaction)`
    with journaled as (
      select u.change_id, is_added, relation from jsonb_to_recordset(${json(undos)}) as u(change_id uuid, undone_id uuid)
      join cems_relations j on j.change_id = undone_id),
    removed as (
      delete from memory_relations r using journaled j where is_added and ${hasSameKey('r', 'j.relation')}
      returning j.change_id, j.relation),
    candidates as (
      select change_id, relation from journaled where not is_added and (
        select count(*) from memory_documents where id in ((relation->>'source_id')::uuid, (relation->>'target_id')::uuid)) = 2),
    ${INSERT_CANDIDATES}
    insert into cems_relations select change_id, true, relation from added union all select change_id, false, relation from removed`;
}

/** Returns the live entity pages that the server compiled from these memories. */
export async function findCompiledPages(store: Store, memoryIds: string[]) {
  if (!store.hasRelations) return [];
  return query(store)<{ pageId: string; memoryId: string }>`
    select page.id as "pageId", target_id as "memoryId" from memory_relations join memory_documents page on page.id = source_id
    where target_id = any(${uuids(memoryIds)}) and relation_type = ${COMPILED_FROM}
      and page.category = ${ENTITY_PAGE_CATEGORY} and page.deleted_at is null`;
}
