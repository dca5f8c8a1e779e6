/** The tables of a CEMS 0.9.3 server, as that server makes them. An `older` one has no conflicts and no feedback counters. */
export function serverSchema({ width, older = false }) {
  const id = 'id uuid primary key default gen_random_uuid()';
  const createdAt = 'created_at timestamptz default now()';
  const feedbackAndConflicts = `
    alter table memory_documents
      add relevant_count integer not null default 0,
      add noise_count integer not null default 0;
    create table memory_conflicts (
      ${id},
      user_id uuid not null,
      doc_a_id uuid not null references memory_documents on delete cascade,
      doc_b_id uuid not null references memory_documents on delete cascade,
      explanation text not null,
      status text not null default 'open' check (status in ('open', 'resolved', 'dismissed')),
      ${createdAt},
      resolved_at timestamptz,
      unique (doc_a_id, doc_b_id)
    );`;

  return `
    create extension if not exists vector;
    create table users (
      ${id},
      username varchar(255) not null unique,
      email varchar(255),
      api_key_hash varchar(255) not null,
      api_key_prefix varchar(20) not null,
      ${createdAt},
      last_active timestamptz,
      is_active boolean default true,
      is_admin boolean default false,
      settings jsonb default '{}'
    );
    create table teams (
      ${id},
      name varchar(255) not null unique,
      company_id varchar(255) not null,
      ${createdAt},
      settings jsonb default '{}'
    );
    create table memory_documents (
      ${id},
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
      ${createdAt},
      updated_at timestamptz default now(),
      deleted_at timestamptz,
      shown_count integer not null default 0,
      last_shown_at timestamptz
    );
    create unique index server_live_hash on memory_documents (content_hash, user_id) where deleted_at is null;
    create function server_touch() returns trigger language plpgsql as $$
      begin new.updated_at = now(); return new; end
    $$;
    create trigger server_touch before update on memory_documents for each row execute function server_touch();

    create table memory_chunks (
      ${id},
      document_id uuid not null references memory_documents on delete cascade,
      seq integer not null,
      pos integer not null,
      content text not null,
      embedding vector(${width}) not null,
      tokens integer,
      bytes integer,
      ${createdAt},
      content_tsv tsvector generated always as (to_tsvector('english', content)) stored
    );
    create index server_chunk_document on memory_chunks (document_id);
    create index server_chunk_words on memory_chunks using gin (content_tsv);
    create index server_chunk_vectors on memory_chunks using hnsw (embedding vector_cosine_ops)
      with (m = 16, ef_construction = 64);
    create view memory_chunks_with_docs as
      select chunk.id as chunk_id, chunk.content, chunk.embedding, doc.id as document_id, doc.user_id, doc.scope
      from memory_chunks chunk join memory_documents doc on doc.id = chunk.document_id;
    ${older ? '' : feedbackAndConflicts}`;
}

/** What the migrations up to CEMS 0.15.6 do to the tables of 0.9.3. The trigger and the defaults of `users` stay. */
export const SERVER_UPGRADE = `
  update memory_documents set scope = 'shared' where scope in ('team', 'company');
  alter table memory_documents
    drop team_id,
    drop constraint memory_documents_scope_check,
    add constraint valid_doc_scope check (scope in ('personal', 'shared')),
    alter scope set default 'shared',
    add noise_snippet_count integer not null default 0,
    add content_detailed text;
  drop table teams;
  create table memory_relations (
    source_id uuid not null references memory_documents on delete cascade,
    target_id uuid not null references memory_documents on delete cascade,
    relation_type text not null default 'related',
    weight float8 not null default 1,
    metadata jsonb default '{}',
    created_at timestamptz default now(),
    similarity float8,
    primary key (source_id, target_id, relation_type),
    check (source_id <> target_id)
  );
  create index server_relation_target on memory_relations (target_id);`;

/** Turns upgraded tables into those that CEMS 0.15.6 creates in an empty database. */
export const AS_NEW_SERVER = `
  drop view memory_chunks_with_docs;
  drop function server_touch cascade;
  alter table users
    alter id drop default,
    alter created_at drop default, alter created_at set not null,
    alter last_active set not null,
    alter is_active drop default, alter is_active set not null,
    alter is_admin drop default, alter is_admin set not null,
    alter settings drop default, alter settings type json, alter settings set not null;`;
