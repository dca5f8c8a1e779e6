export const gates = `
-- The text that cems last saw; when it was said, if later than created_at; when its oldest part was; and whether that is unknown.
alter table cems_ages add seen_hash text, add said_at timestamptz, add said_since timestamptz,
  add undated boolean not null default false;

-- Earlier releases left a survivor the date of its oldest source, and a reflection that of its latest.
with recursive parts as (
  select into_id, created_at from cems_retired join memory_documents on id = memory_id
  where into_id is not null and deleted_at is not null
  union
  select r.into_id, p.created_at from parts p join cems_retired r on r.memory_id = p.into_id where r.into_id is not null)
insert into cems_ages (memory_id, said_at, said_since)
select d.id, nullif(greatest(d.created_at, max(p.created_at)), d.created_at), least(d.created_at, min(p.created_at))
from parts p join memory_documents d on d.id = p.into_id group by d.id
on conflict (memory_id) do update set said_at = excluded.said_at, said_since = excluded.said_since;

-- Imported without a date, and so dated at the import; or from a tool that may have edited it since its creation.
insert into cems_ages (memory_id, undated)
select distinct d.id, true
from cems_imported i join memory_documents d on d.id = i.memory_id left join cems_ages age on age.memory_id = d.id
where i.said_at is null
  or not age.use_recorded and i.said_at > d.created_at + interval '1 day'
  or exists (select from memory_chunks c where c.document_id = d.id and c.created_at < d.created_at + interval '1 hour')
on conflict (memory_id) do update set undated = true;

-- Which of a checking model's last requests for a user were void, and since when it is not trusted.
create table cems_trust (
  user_id uuid not null references users on delete cascade,
  model text not null,
  recent boolean[] not null,
  ended_at timestamptz,
  primary key (user_id, model)
);

-- More texts now count as the same wording.
delete from cems_fingerprints;
`;
