// Shared by the generator of the format 2 fixtures and their test.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIVE_STATE } from './fixture.ts';

/** The released commit, which is also the name of the fixtures' directory. */
export const RELEASE = '230e681';

/** Cached responses are keyed by model, so these must not change. */
export const SETTINGS = {
  CEMS_LLM_MODEL: 'gpt-6-luna',
  CEMS_EMBEDDING_MODEL: 'text-embedding-3-small',
  CEMS_EMBEDDING_DIMENSION: '256',
};

/** Unless the first is pinned, consolidation merges the two. */
export const PINNED_PAIR = [
  'The spray booth filter gets replaced every second Friday morning.',
  'The spray booth filter gets replaced every second Friday morning early.',
];

/** Unless their conflict is dismissed, reconcile supersedes the first with the second. */
export const DISMISSED_PAIR = [
  'Wholesale customers pay each printed glaze invoice within 30 calendar days.',
  'Wholesale customers pay each printed glaze invoice within 45 calendar days.',
];

export const SUPERSEDED_PAIR = [
  'The north loading dock closes weekday deliveries promptly at 17:00.',
  'The north loading dock closes weekday deliveries promptly at 19:00.',
];

const MEM0_STATE = `
  select array(select t::text from public.mem0 t order by id) as memories,
    array(select t::text from public.mem0_entities t order by id) as entities`;

export const readMarkdownFiles = (directory) =>
  Object.fromEntries(
    readdirSync(directory, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.md'))
      .map((name) => [name, readFileSync(join(directory, name), 'utf8')]),
  );

/** By kind of target, a function that reads what an undo must restore. */
export const STATE_READERS = {
  store: async ({ database }) => (await database.execute(LIVE_STATE))[0],
  mem0: async ({ database }) => (await database.execute(MEM0_STATE))[0],
  markdown: async ({ directory }) => readMarkdownFiles(directory),
};
