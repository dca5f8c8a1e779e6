/** Turns a new store, in a schema of its own, into the mirror of a source. Nothing here depends on the source's tables. */
export const mirrorTables = `
-- A source may hold one text many times, has no teams, and is searched by its own application.
drop index memory_documents_live_hash;
create index memory_documents_live_hash on memory_documents (content_hash) where deleted_at is null;
alter table memory_documents drop constraint memory_documents_team_id_fkey;
alter table memory_chunks drop content_tsv, drop embedding, add embedding vector not null;

create table cems_source (
  only_row boolean primary key default true check (only_row),
  -- How the source was laid out when cems agreed to it. Null takes it as it is next found.
  shape jsonb,
  -- The model that made the application's vectors, once cems has checked that.
  model text,
  missing_since timestamptz
);
insert into cems_source default values;

-- Each row that is in the source now: either a memory, or left alone for a reason.
create table cems_rows (
  key text primary key,
  version text not null,
  memory_id uuid unique references memory_documents on delete cascade deferrable initially deferred,
  left_alone text
);
create index cems_rows_left_alone on cems_rows (left_alone) where left_alone is not null;

-- A row as it was before cems rewrote or removed it.
create table cems_saved (
  seq bigint generated always as identity primary key,
  memory_id uuid not null references memory_documents on delete cascade,
  key text not null,
  content_hash text not null,
  saved jsonb not null,
  -- The application has moved to another model since.
  stale_vectors boolean not null default false,
  saved_at timestamptz not null default now()
);
-- A vector's digits are slow to compress, and shrink little.
alter table cems_saved alter saved set storage external;
create index cems_saved_memory on cems_saved (memory_id);
create index cems_saved_key on cems_saved (key);

-- For files: where each item stands, and a write that is journaled but perhaps not yet made.
create table cems_files (
  name text primary key,
  digest text not null,
  slots jsonb not null,
  pending jsonb
);

-- The vectors of a switch of model that has not finished.
create table cems_staged_rows (
  part text not null,
  key text not null,
  digest text not null,
  model text not null,
  embedding vector not null,
  primary key (key, part)
);

do $$ begin
  if to_regproc('cems_call_for_scrub') is not null then
    alter function cems_call_for_scrub set search_path from current;
  end if;
end $$;
`;
