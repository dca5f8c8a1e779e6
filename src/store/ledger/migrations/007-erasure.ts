// These tables hold no text, and outlive the memories that they name.
export const erasure = `
-- Each memory whose words cems has used, as cems last knew it. Any difference is somebody else's doing.
create table cems_watched (
  memory_id uuid primary key,
  user_id uuid not null references users on delete cascade,
  content_hash text not null,
  content_bytes integer,
  deleted_at timestamptz
);
create index cems_watched_user on cems_watched (user_id);

-- The texts that each derived text may hold words of. A summary's hashes are empty, since its items say the rest.
create table cems_lineage (
  memory_id uuid not null,
  content_hash text not null,
  source_id uuid not null,
  source_hash text not null,
  primary key (memory_id, content_hash, source_id, source_hash)
);
create index cems_lineage_source on cems_lineage (source_id);

-- Texts that held erased words, until a purge has taken their traces out of the other tables.
create table cems_erased (
  memory_id uuid not null,
  content_hash text not null,
  user_id uuid not null references users on delete cascade,
  primary key (memory_id, content_hash)
);

create index cems_retired_into on cems_retired (into_id) where into_id is not null;

-- What earlier releases derived, as far as their journal tells.
insert into cems_lineage
select own.memory_id, own.after->>'hash', source.memory_id, source.before->>'hash'
from cems_changes c join cems_steps own on own.change_id = c.id join cems_steps source on source.change_id = c.id
where kind in ('merge', 'resolve', 'reflect') and (own.action = 'create' or own.before->>'hash' <> own.after->>'hash')
  and (source.into_id = own.memory_id or source.memory_id = own.memory_id and own.action = 'edit')
union
select memory_id, '', (jsonb_path_query(items, '$[*].sources[*].id') #>> '{}')::uuid, ''
from (select memory_id, items from cems_summaries union all select memory_id, earlier_items from cems_steps) summaries;

-- An undone summary is made to look deleted, so that the next run restores what was pruned for it.
insert into cems_watched
select d.id, d.user_id, known.hash, case when known.hash = d.content_hash then d.content_bytes end,
  case when r.kind <> 'undo' or d.id not in (select memory_id from cems_summaries) then r.retired_at end
from memory_documents d left join cems_retired r on r.memory_id = d.id
left join (
  select distinct on (memory_id) memory_id, case when kind = 'import' then before else after end->>'hash' as hash
  from cems_steps join cems_changes c on c.id = change_id where action <> 'mention' order by memory_id, seq desc) last
  on last.memory_id = d.id,
lateral (select coalesce(last.hash, d.content_hash) as hash) known
where coalesce(last.memory_id, r.memory_id) is not null
  or d.id in (select memory_id from cems_lineage union all select source_id from cems_lineage);
`;
