// Rows that may hold a memory's words hang on that memory by a foreign key, so that they go with it whoever deletes it.
export const bookkeeping = `
do $$ begin
  if to_regclass('memory_conflicts') is null then
    create table memory_conflicts (
      id uuid primary key default gen_random_uuid(),
      user_id uuid not null,
      doc_a_id uuid not null references memory_documents on delete cascade,
      doc_b_id uuid not null references memory_documents on delete cascade,
      explanation text not null,
      status text not null default 'open' check (status in ('open', 'resolved', 'dismissed')),
      created_at timestamptz default now(),
      resolved_at timestamptz,
      unique (doc_a_id, doc_b_id)
    );
    create index memory_conflicts_doc_b on memory_conflicts (doc_b_id);
  end if;
end $$;

create table cems_store (
  only_row boolean primary key default true check (only_row),
  created_by_cems boolean not null,
  vector_model text,
  vector_space integer not null default 1
);

create table cems_runs (
  id uuid not null,
  job text not null,
  user_id uuid references users on delete cascade,
  dry_run boolean not null default false,
  status text not null default 'running',
  started_at timestamptz not null default clock_timestamp(),
  heartbeat_at timestamptz not null default clock_timestamp(),
  finished_at timestamptz,
  changes integer not null default 0,
  results jsonb not null default '{}',
  usage jsonb not null default '{}',
  problems jsonb not null default '[]',
  primary key (id, job)
);
create index cems_runs_job on cems_runs (job, started_at);

create table cems_locks (name text primary key, run_id uuid not null, expires_at timestamptz not null);

-- Where each job stands with each user.
create table cems_visits (
  user_id uuid not null references users on delete cascade,
  job text not null,
  served_at timestamptz,
  completed_by uuid,
  completed_request text,
  began_at timestamptz,
  primary key (user_id, job)
);

create table cems_changes (
  id uuid primary key,
  seq bigint generated always as identity,
  run_id uuid not null,
  job text not null,
  user_id uuid not null references users on delete cascade,
  kind text not null,
  reason text,
  score double precision,
  conflicts jsonb not null,
  -- One of its memories was destroyed, so it can no longer be undone.
  sealed boolean not null default false,
  created_at timestamptz not null default now(),
  undone_at timestamptz
);
create index cems_changes_run on cems_changes (run_id, seq);
create index cems_changes_age on cems_changes (created_at);

create table cems_steps (
  change_id uuid not null references cems_changes on delete cascade,
  memory_id uuid not null references memory_documents on delete cascade,
  action text not null,
  into_id uuid,
  before jsonb,
  after jsonb,
  earlier_text text,
  earlier_items jsonb,
  earlier_space integer,
  primary key (change_id, memory_id)
);
create index cems_steps_memory on cems_steps (memory_id);

create table cems_earlier_chunks (
  change_id uuid not null,
  memory_id uuid not null,
  seq integer not null,
  pos integer not null,
  content text not null,
  tokens integer,
  embedding vector not null,
  foreign key (change_id, memory_id) references cems_steps on delete cascade
);
create index cems_earlier_chunks_step on cems_earlier_chunks (change_id, memory_id);

-- A reason may quote any memory of its change, and a summary's earlier text any of its sources.
create function cems_seal_change() returns trigger language plpgsql security definer set search_path from current as $$
begin
  update cems_changes set sealed = true, reason = null where id = old.change_id and not sealed;
  if found then
    delete from cems_earlier_chunks where change_id = old.change_id;
    update cems_steps set earlier_text = null, earlier_items = null
      where change_id = old.change_id and earlier_items is not null;
  end if;
  return null;
end $$;
create trigger cems_seal_change after delete on cems_steps for each row execute function cems_seal_change();

-- What cems retired. It holds no text, and outlives the memory.
create table cems_retired (
  memory_id uuid primary key,
  user_id uuid not null references users on delete cascade,
  kind text not null,
  into_id uuid,
  retired_at timestamptz not null default now()
);
create index cems_retired_user on cems_retired (user_id);

-- What a person took back: while its text stands, the memory is not rewritten, or not summarized.
create table cems_holds (
  memory_id uuid not null references memory_documents on delete cascade,
  against text not null check (against in ('rewrite', 'summary')),
  content_hash text not null,
  primary key (memory_id, against)
);

create table cems_answers (
  key text primary key,
  answer jsonb,
  failures integer not null default 0,
  created_at timestamptz not null default now()
);
create table cems_answer_sources (
  key text not null references cems_answers on delete cascade,
  memory_id uuid not null references memory_documents on delete cascade,
  content_hash text not null,
  primary key (key, memory_id)
);
create index cems_answer_sources_memory on cems_answer_sources (memory_id);

create function cems_forget_answer() returns trigger language plpgsql security definer set search_path from current as $$
begin
  delete from cems_answers where key = old.key;
  return null;
end $$;
create trigger cems_forget_answer after delete on cems_answer_sources for each row execute function cems_forget_answer();

-- Lets consolidation search old memories without reading their vectors.
create table cems_fingerprints (
  memory_id uuid primary key references memory_documents on delete cascade,
  content_hash text not null,
  vector_space integer not null,
  wording text not null,
  sketch bytea not null
);

-- Under which conditions a job last looked at a memory, and whether it has unfinished business.
create table cems_checks (
  memory_id uuid not null references memory_documents on delete cascade,
  job text not null,
  stamp text,
  open boolean not null,
  primary key (memory_id, job)
);

create table cems_waiting_pairs (
  a_id uuid not null references memory_documents on delete cascade,
  b_id uuid not null references memory_documents on delete cascade,
  a_hash text not null,
  b_hash text not null,
  score double precision not null,
  parked_because text,
  primary key (a_id, b_id)
);
create index cems_waiting_pairs_b on cems_waiting_pairs (b_id);

create table cems_summaries (
  memory_id uuid primary key references memory_documents on delete cascade,
  content_hash text not null,
  items jsonb not null
);

-- Vectors that cems wrote or verified.
create table cems_known_vectors (
  chunk_id uuid primary key references memory_chunks on delete cascade,
  digest text not null
);

create table cems_staged_chunks (
  id uuid not null,
  document_id uuid not null references memory_documents on delete cascade,
  content_hash text not null,
  model text not null,
  seq integer not null,
  pos integer not null,
  content text not null,
  tokens integer,
  embedding vector not null,
  primary key (document_id, seq)
);

-- Keeps a second import from bringing back what was merged away or deleted.
create table cems_imported (
  user_id uuid not null references users on delete cascade,
  content_hash text not null,
  primary key (user_id, content_hash)
);
`;
