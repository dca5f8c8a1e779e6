import { atMost } from '../../collections.ts';
import { counted } from '../../counted.ts';
import { defineJob } from '../../engine/job.ts';
import { condenseObservations } from './condense-observations.ts';
import { FEWEST_OBSERVATIONS, findDueProjects, markReflected } from './due.ts';
import { replaceSources } from './replace-sources.ts';

/**
 * Takes each project that has ten observations and a new one among them, has the model rewrite them as a smaller set,
 * and puts the items that pass the check in the place of their sources.
 */
export default defineJob({
  counters: ['projects_processed', 'observations_before', 'observations_after', 'observations_removed'],
  notes: {
    projects_too_small: (count) => `${counted(count, 'project')} with fewer than ${FEWEST_OBSERVATIONS} observations`,
    projects_unchanged: (count) => `${counted(count, 'project')} with no new observation since the last reflection`,
    users_without_observations: (count) => `${counted(count, 'user')} with no memory in CEMS_REFLECT_CATEGORIES`,
  },

  async plan(work) {
    const liveHashes = new Set(work.memories.list().map(({ hash }) => hash));

    await atMost(work.settings.CEMS_LLM_CONCURRENCY, await findDueProjects(work), async ({ all, due }) => {
      const observations = await work.memories.read(due);
      const parts = await condenseObservations(work, observations, liveHashes);
      if (!parts) return;

      const { removed, added, whole } = await replaceSources(work, parts);
      work.count('projects_processed', Number(removed > 0));
      work.count('observations_before', all.length);
      work.count('observations_after', all.length - removed + added);
      work.count('observations_removed', removed);
      if (whole && observations.length === due.length) await markReflected(work, observations, parts);
    });
  },
});
