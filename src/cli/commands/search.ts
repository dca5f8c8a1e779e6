import { search } from '../../review/search.ts';
import type { MemoryFilter } from '../../store/memories/browse.ts';
import type { Result, Session } from '../execute.ts';
import { renderMemory } from '../render/memories.ts';

type Options = MemoryFilter & { query: string; user?: string };

export default async function searchFor(options: Options, { withContext, signal }: Session): Promise<Result> {
  const { query, user, ...filter } = options;
  const memories = await withContext((context) => search(context, query, filter, signal), { user });
  const text = () => memories.map(renderMemory).join('\n') || 'No memory is similar to that.';
  return { data: { count: memories.length, memories }, text };
}
