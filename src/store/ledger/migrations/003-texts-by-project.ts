// A CEMS server's own index is not touched.
export const textsByProject = `
do $$ begin
  if (select created_by_cems from cems_store) then
    drop index if exists memory_documents_live_hash;
    create unique index memory_documents_live_hash on memory_documents
      (content_hash, user_id, scope, coalesce(team_id::text, ''), md5(coalesce(source_ref, ''))) where deleted_at is null;
  end if;
end $$;

-- One row for each record that an import took. "place" is its project key, where null stands for any.
-- "labels" are hashes of the tags and category that it gave its memory: these rows outlive it, and may hold no words.
alter table cems_imported drop constraint cems_imported_pkey,
  add seq bigint generated always as identity primary key,
  add place text, add record_id uuid, add memory_id uuid, add said_at timestamptz, add digest text, add labels jsonb;

-- Release 0.1.0 noted only the text. The rest is told by the memory that began with it, unless that is destroyed.
with origins as (
  select d.*, concat_ws(' ', user_id, scope, coalesce(team_id::text, 'null'), coalesce(source_ref, '')) as place,
    coalesce(first.before->>'hash', content_hash) as first_hash, coalesce(first.before->>'category', category) as first_category,
    jsonb_path_query_first(coalesce(first.before->'tags', to_jsonb(tags)), '$[*] ? (@ starts with "id:")') #>> '{}' as id_tag,
    first.before is null and deleted_at is null and shown_count = 0 as untouched
  from memory_documents d left join lateral (
    select before from cems_steps s join cems_changes c on c.id = change_id
    where s.memory_id = d.id and action <> 'mention' order by c.seq limit 1) first on true
  where user_id in (select user_id from cems_imported)),
matched as (
  delete from cems_imported i using origins o where o.user_id = i.user_id and o.first_hash = i.content_hash
  returning i.user_id, i.content_hash)
insert into cems_imported (user_id, content_hash, place, record_id, memory_id, said_at, labels)
select o.user_id, first_hash, place,
  coalesce(regexp_replace(encode(sha256(convert_to(place || id_tag, 'UTF8')), 'hex'),
    '^(.{12}).(.{3}).(.{15}).*', '\\18\\28\\3')::uuid, id),
  id, case when untouched then updated_at else created_at + interval '1 millisecond' end,
  jsonb_build_array(left(encode(sha256(convert_to('category ' || first_category, 'UTF8')), 'hex'), 12))
from origins o join matched p on p.user_id = o.user_id and p.content_hash = o.first_hash;

create index cems_imported_text on cems_imported (content_hash, user_id);
create index cems_imported_record on cems_imported (record_id);
`;
