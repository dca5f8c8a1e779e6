import type { Mark, Work } from '../../engine/work.ts';
import { REFLECTED } from '../../rules/condensed.ts';
import { type MemoryInfo, projectKeyOf } from '../../rules/memory.ts';
import { type Part, parkedStamp } from '../steps/condense.ts';

export const FEWEST_OBSERVATIONS = 10;

export async function findDueProjects(
  work: Work<'projects_too_small' | 'projects_unchanged' | 'users_without_observations'>,
) {
  const marks = await work.marks.read();
  const observations = work.memories
    .list()
    .filter(({ category }) => work.settings.CEMS_REFLECT_CATEGORIES.includes(category));
  // By name, since replacing a project's observations would move it in an order by age.
  const projects = [...Map.groupBy(observations, projectKeyOf)]
    .map(([id, all]) => ({ id, all, due: dueAmong(work, all, marks) }))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
  const large = projects.filter(({ all }) => all.length >= FEWEST_OBSERVATIONS);
  const unchanged = new Set(large.filter(({ due }) => due.length < 2));
  work.count('users_without_observations', Number(projects.length === 0));
  work.count('projects_too_small', projects.length - large.length);
  work.count('projects_unchanged', unchanged.size);
  work.count('parked', [...unchanged].flatMap(({ all }) => all).filter(({ id }) => marks.get(id)?.open).length);
  return work.page(
    (project) => project.all.length >= FEWEST_OBSERVATIONS && !unchanged.has(project),
    Infinity,
    projects,
  );
}

/** A new observation makes its whole project due. Otherwise only what failed, or was parked under another model, is. */
function dueAmong(work: Work, project: MemoryInfo[], marks: Map<string, Mark>): MemoryInfo[] {
  const free = project.filter((memory) => !work.memories.isOffLimits(memory));
  const isNew = ({ id, hash, tags }: MemoryInfo) => {
    const mark = marks.get(id);
    return mark ? !mark.open && mark.stamp !== hash : !tags.includes(REFLECTED);
  };
  if (free.some(isNew)) return free;
  const open = free.filter(({ id }) => marks.get(id)?.open);
  return open.some((memory) => marks.get(memory.id)?.stamp !== parkedStamp(work, memory)) ? open : [];
}

/** Marks the observations that stay: as done, as parked under this model, or as due again. */
export function markReflected(work: Work, observations: MemoryInfo[], parts: Part[]) {
  const replies = new Map(parts.flatMap(({ memories, reply }) => memories.map(({ id }) => [id, reply] as const)));
  const markOf = (memory: MemoryInfo): Mark => {
    const reply = replies.get(memory.id);
    if (!reply || 'answer' in reply) return { id: memory.id, stamp: memory.hash, open: false };
    return { id: memory.id, stamp: 'parked' in reply ? parkedStamp(work, memory) : null, open: true };
  };
  return work.marks.save(observations.filter(({ id }) => work.memories.get(id)).map(markOf));
}
