export const ageing = `
-- What a memory's own row cannot say of its age, since every update moves updated_at.
create table cems_ages (
  memory_id uuid primary key references memory_documents on delete cascade,
  -- The updated_at that cems left. While the row still has it, active_at counts in its place.
  written_at timestamptz,
  active_at timestamptz,
  renewed_at timestamptz,
  use_recorded boolean not null default true
);

-- Release 0.1.0 kept no earlier time for the rows that it wrote, so they age from then.
insert into cems_ages (memory_id, written_at, active_at, renewed_at)
select distinct d.id, d.updated_at, d.created_at, d.updated_at
from memory_documents d join cems_steps s on s.memory_id = d.id
join cems_changes c on c.id = s.change_id and c.created_at = d.updated_at;

-- It marked other tools' memories as shown at their import, without counting a showing.
insert into cems_ages (memory_id, use_recorded)
select d.id, false from memory_documents d
where d.last_shown_at is not null and d.shown_count = 0 and d.user_id in (select user_id from cems_imported)
on conflict (memory_id) do update set use_recorded = false;

create table cems_last_imports (user_id uuid primary key references users on delete cascade, at timestamptz not null);

-- Times in which cems saw that a user was away.
create table cems_pauses (
  user_id uuid not null references users on delete cascade,
  began_at timestamptz not null,
  ended_at timestamptz,
  primary key (user_id, began_at)
);

-- A summary line stated it, so the brake does not count it.
alter table cems_retired add summarized boolean not null default false;

-- A run for one user or one page says nothing of whether the schedule is kept.
alter table cems_runs add partial boolean not null default false;
update cems_runs set partial = true where user_id is not null;

-- Since when a spent budget has left this user without a single answer.
alter table cems_visits add passed_over_at timestamptz;
`;
