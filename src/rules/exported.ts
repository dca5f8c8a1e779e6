import { getStoredContent } from './distillation.ts';
import type { Memory } from './memory.ts';
import { isAdjacencyTag } from './short-items.ts';

export const isoTime = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

export type ExportedMemory = ReturnType<typeof exported>;

/** A memory under the names of the document columns, which is how import reads it. */
export const exported = (memory: Memory, user: string) => ({
  id: memory.id,
  user,
  content: getStoredContent(memory),
  ...(memory.shortContent != null && { content_detailed: memory.content }),
  category: memory.category,
  source_ref: memory.project,
  scope: memory.scope,
  team_id: memory.teamId,
  title: memory.title,
  source: memory.source,
  tags: memory.tags.filter((tag) => !isAdjacencyTag(tag)),
  created_at: isoTime(memory.createdAt),
  updated_at: isoTime(memory.updatedAt),
  last_shown_at: isoTime(memory.lastShownAt),
  deleted_at: isoTime(memory.retiredAt),
  shown_count: memory.shown,
  relevant_count: memory.relevant,
  noise_count: memory.noise,
  ...(memory.snippetNoise ? { noise_snippet_count: memory.snippetNoise } : {}),
  use_recorded: memory.useRecorded,
  ...(memory.isDated ? memory.saidAt > memory.createdAt && { said_at: isoTime(memory.saidAt) } : { date_known: false }),
  ...(memory.saidSince !== null && { said_since: isoTime(memory.saidSince) }),
});
