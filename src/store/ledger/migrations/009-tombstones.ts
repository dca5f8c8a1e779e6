// Neither table holds memory text.
export const tombstones = `
-- Mirrors only: memories whose rows have left the source, and retired memories that are destroyed together with them.
create table cems_tombstones (
  memory_id uuid primary key references memory_documents on delete cascade,
  -- 'absent': its row left the source. 'replaced': the same, but a new item in the file may be its edited form.
  -- 'merged': it was retired into root_id. 'orphaned': it was retired, and root_id was the last row of its partition.
  reason text not null check (reason in ('absent', 'replaced', 'merged', 'orphaned')),
  root_id uuid not null references memory_documents on delete cascade,
  -- The remaining columns are used where root_id = memory_id.
  key text,
  -- How many memories the source held before this row left.
  source_row_count integer,
  absent_since timestamptz not null default now(),
  -- Null until a maintenance run has seen the tombstone.
  expires_at timestamptz
);
create index cems_tombstones_root on cems_tombstones (root_id);
create index cems_tombstones_key on cems_tombstones (key);

-- Live memories that may still hold erased words. An entry applies while the memory has the text with content_hash,
-- and the erased text is not live again.
create table cems_residuals (
  memory_id uuid not null references memory_documents on delete cascade,
  content_hash text not null,
  erased_id uuid,
  erased_hash text
);
create index cems_residuals_memory on cems_residuals (memory_id);
`;
