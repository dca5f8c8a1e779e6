import { idsOf } from '../../collections.ts';
import { json, ownedBy, query, type Store, transact, uuids } from '../db/store.ts';
import { selectTextHash } from '../memories/document-columns.ts';
import { deleteStalePairs } from './waiting-pairs.ts';

const NO_EXPLANATION = '(the explanation went with erased words)';

/** Clears the tables that cems adds, and conflicts' explanations, of whatever may quote an erased text. */
export const forgetErased = (store: Store, userId?: string) =>
  transact(store, async (transaction) => {
    const run = query(transaction);
    const texts = await run<{ id: string; hash: string }>`
      with erased as (delete from cems_erased where ${ownedBy('user_id', userId)} returning *)
      select memory_id as id, content_hash as hash from erased e where not exists (
        select from memory_documents d where id = memory_id and ${selectTextHash(store, 'd')} = e.content_hash and deleted_at is null)`;
    // A survivor takes over the conflicts of what went into it, and with them their explanations.
    const heirs = await run<{ id: string }>`
      with recursive heirs (id) as (
        select unnest(${uuids(idsOf(texts))}) union select into_id from cems_retired join heirs on memory_id = id)
      select id from heirs where id is not null`;
    const [erased, quoted] = [uuids(idsOf(texts)), uuids(idsOf(heirs))];
    const hashes = json(Object.fromEntries(texts.map(({ id, hash }) => [id + hash, true])));

    await run`
      update cems_changes set reason = null where id in (select change_id from cems_steps where memory_id = any(${quoted}))`;
    await run`
      update cems_steps set before = before - 'title', after = after - 'title' where memory_id = any(${erased})`;
    await run`
      with cleared as (
        update cems_steps set earlier_text = null, earlier_items = null
        where earlier_text is not null and memory_id = any(${erased}) and ${hashes} ? (memory_id || (before->>'hash'))
          or earlier_items is not null and memory_id in (
            select unnest(${erased}) union select memory_id from cems_lineage where source_id = any(${erased}))
        returning change_id, memory_id),
      chunks as (delete from cems_earlier_chunks where (change_id, memory_id) in (table cleared))
      update cems_changes set sealed = true where id in (select change_id from cleared)`;
    await run`
      update memory_conflicts set explanation = ${NO_EXPLANATION} where doc_a_id = any(${quoted}) or doc_b_id = any(${quoted})`;

    if (store.mirror)
      await run`
        delete from cems_saved where memory_id = any(${erased}) and ${hashes} ? (memory_id || content_hash)
          or memory_id in (select memory_id from cems_lineage where source_id = any(${erased}) and content_hash = '')`;
    // These name the texts that they were made from, so they need no record of the erasure.
    const [stale] = await run<{ found: boolean }>`
      with answers as (
        delete from cems_answers where key in (
          select key from cems_answer_sources s join memory_documents d on d.id = s.memory_id
          where ${ownedBy('d.user_id', userId)} and (d.deleted_at is not null or ${selectTextHash(store, 'd')} <> s.content_hash
            or d.id in (select source_id from cems_lineage where memory_id = any(${erased}))))
        returning 1),
      pairs as (${deleteStalePairs(store, userId)} returning 1),
      staged as (
        delete from cems_staged_chunks s using memory_documents d
        where d.id = document_id and ${ownedBy('d.user_id', userId)} and (d.content_hash <> s.content_hash or d.id = any(${erased}))
        returning 1)
      select exists (table answers union all table pairs union all table staged) as found`;
    if (store.embedded && (texts.length > 0 || stale?.found))
      await run`update cems_store set scrub_due = created_by_cems`;
    return new Set(idsOf(texts)).size;
  });
