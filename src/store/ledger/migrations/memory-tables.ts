/** The tables that a CEMS server would have made, for a store that cems creates. */
export const memoryTables = (width: number): string => `
create extension if not exists vector;

create table users (
  id uuid primary key default gen_random_uuid(),
  username text not null unique,
  email text,
  api_key_hash text not null,
  api_key_prefix varchar(20) not null,
  created_at timestamptz default now(),
  last_active timestamptz,
  is_active boolean default true,
  is_admin boolean default false,
  settings jsonb default '{}'
);

create table teams (
  id uuid primary key default gen_random_uuid(),
  name text not null unique,
  company_id text not null,
  created_at timestamptz default now(),
  settings jsonb default '{}'
);

create table memory_documents (
  id uuid primary key default gen_random_uuid(),
  user_id uuid not null references users on delete cascade,
  team_id uuid references teams on delete set null,
  scope text not null default 'personal' check (scope in ('personal', 'shared', 'team', 'company')),
  category text not null default 'document',
  title text,
  source text,
  source_ref text,
  tags text[] default '{}',
  content text not null,
  content_hash text not null,
  content_bytes integer not null,
  created_at timestamptz default now(),
  updated_at timestamptz default now(),
  deleted_at timestamptz,
  shown_count integer not null default 0,
  last_shown_at timestamptz,
  relevant_count integer not null default 0,
  noise_count integer not null default 0
);
create unique index memory_documents_live_hash on memory_documents (content_hash, user_id) where deleted_at is null;
create index memory_documents_retired_hash on memory_documents (content_hash) where deleted_at is not null;
create index memory_documents_user on memory_documents (user_id, created_at);

create function cems_touch() returns trigger language plpgsql as $$
begin
  new.updated_at = now();
  return new;
end $$;
create trigger memory_documents_touch before update on memory_documents for each row
  when (new.updated_at is not distinct from old.updated_at) execute function cems_touch();

create table memory_chunks (
  id uuid primary key default gen_random_uuid(),
  document_id uuid not null references memory_documents on delete cascade,
  seq integer not null,
  pos integer not null,
  content text not null,
  embedding vector(${width}) not null,
  tokens integer,
  bytes integer,
  created_at timestamptz default now(),
  content_tsv tsvector generated always as (to_tsvector('english', content)) stored,
  unique (document_id, seq)
);
`;
