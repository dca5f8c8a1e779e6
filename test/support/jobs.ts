import { maintain } from '../../src/engine/maintain.ts';
import { JOBS } from '../../src/jobs/catalog.ts';

/** Gives a function that runs the job on the world's store. `env` changes settings; the rest are flags. */
export const runnerOf =
  (world, job) =>
  async ({ env, signal, onNotice, ...flags } = {}) =>
    maintain(await world.context(env), JOBS, { job, ...flags }, { signal, onNotice });

/** Everything that a report says in words. */
export const said = ({ notes, problems }) => [...notes, ...problems].join('\n');

/** Has the provider answer one task's requests with `reply`. */
export function onTask(world, task, reply) {
  world.provider.intercept = (request) => (request.task === task ? reply(request) : undefined);
}

/** Does something once, while the provider is answering the first request of a task that `matches`. */
export function meanwhile(world, task, act, matches = (_request) => true) {
  let acted;
  onTask(world, task, async (request) => {
    if (!matches(request)) return;
    acted ??= act();
    await acted;
  });
}

/** The texts of each request to condense. */
export const condensed = (world) =>
  world.asked('condense_memories').map(({ input }) => input.memories.map(({ text }) => text));

export const embedded = (world) => world.asked('embeddings').flatMap(({ input }) => input);

/** What an undo must give back. */
export const liveState = async (world) =>
  (await world.live()).map(({ id, content, category, tags, shown_count }) => ({
    id,
    content,
    category,
    tags: (tags ?? []).toSorted(),
    shown_count,
  }));

export const summaries = async (world) => (await world.live()).filter((row) => row.category === 'category-summary');

export const summaryText = async (world) => (await summaries(world)).map((row) => row.content).join('\n');
