export const models = `
-- What cems has found out about how a model at a provider wants to be asked.
create table cems_model_quirks (
  model text primary key,
  quirks jsonb not null,
  learned_at timestamptz not null default now()
);

alter table cems_answers add version integer not null default 1;
`;
