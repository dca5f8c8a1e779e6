export const distillation = `
-- The short form that a CEMS server had made of earlier_text. It is cleared whenever that is.
alter table cems_steps add earlier_short_text text;
create function cems_clear_short_text() returns trigger language plpgsql as
  'begin new.earlier_short_text = null; return new; end';
create trigger cems_clear_short_text before update on cems_steps for each row when (new.earlier_text is null)
  execute function cems_clear_short_text();

-- The row's content_bytes when cems last saw it, which changes when the server distils it.
alter table cems_ages add seen_bytes integer;

-- The rows of memory_relations that a change added, or that an undo removed.
create table cems_relations (
  change_id uuid not null references cems_changes on delete cascade,
  is_added boolean not null,
  relation jsonb not null
);
create index cems_relations_change on cems_relations (change_id);

-- Earlier releases knew a distilled memory by the hash of its short text. From here on it is that of its long text.
do $$ declare m record; begin
  if not exists (select from pg_attribute where attrelid = 'memory_documents'::regclass and attname = 'content_detailed') then
    return;
  end if;
  for m in
    select id, content_hash as short_hash, content_detailed as long_text,
      encode(sha256(convert_to(content_detailed, 'UTF8')), 'hex') as long_hash
    from memory_documents d where content_detailed <> ''
      and (exists (select from cems_ages where memory_id = d.id) or exists (select from cems_watched where memory_id = d.id))
  loop
    update cems_ages set seen_hash = m.long_hash where memory_id = m.id and seen_hash = m.short_hash;
    update cems_holds set content_hash = m.long_hash where memory_id = m.id and content_hash = m.short_hash;
    update cems_watched set content_hash = m.long_hash, content_bytes = octet_length(m.long_text)
      where memory_id = m.id and content_hash = m.short_hash;
    continue when not found;
    insert into cems_lineage select memory_id, content_hash, source_id, m.long_hash from cems_lineage
      where source_id = m.id and source_hash = m.short_hash on conflict do nothing;
    update cems_summaries set items = replace(items::text, m.short_hash, m.long_hash)::jsonb
      where memory_id in (select memory_id from cems_lineage where source_id = m.id and content_hash = '');
    -- Those releases rewrote only the short text, so an undo must keep the long one.
    update cems_steps set before = before || jsonb_build_object('hash', m.long_hash),
        after = after || jsonb_build_object('hash', m.long_hash),
        earlier_short_text = earlier_text, earlier_text = case when earlier_text is not null then m.long_text end
      where memory_id = m.id and after->>'hash' = m.short_hash;
  end loop;
end $$;
`;
