// Only the embedded store's files are cems's to scrub.
export const scrubbing = `
alter table cems_store add scrub_due boolean not null default false;

do $$ begin
  if version() like '%PGlite%' and (select created_by_cems from cems_store) then
    create function cems_call_for_scrub() returns trigger language plpgsql as
      'begin update cems_store set scrub_due = true where not scrub_due; return null; end';
    create trigger cems_call_for_scrub after delete on memory_documents for each row
      execute function cems_call_for_scrub();
    create trigger cems_call_for_scrub after delete on cems_steps for each row when (old.earlier_text is not null)
      execute function cems_call_for_scrub();

    -- Release 0.1.0 left what it destroyed in the files.
    update cems_store set scrub_due = exists (select memory_id from cems_retired except select id from memory_documents);
  end if;
end $$;
`;
