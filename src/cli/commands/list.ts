import { counted } from '../../counted.ts';
import { exported } from '../../rules/exported.ts';
import { listMemories, type MemoryFilter } from '../../store/memories/browse.ts';
import type { Result, Session } from '../execute.ts';
import { blocks, wrap } from '../render/layout.ts';
import { renderMemory } from '../render/memories.ts';

type Options = MemoryFilter & { user?: string };

export default async function list(options: Options, { withContext }: Session): Promise<Result> {
  const { user, retired = false, ...filter } = options;
  const found = await withContext(({ store, userId }) => listMemories(store, { ...filter, userId, retired }), { user });
  const memories = found.map((memory) => exported(memory, memory.user));
  const more =
    found.length === filter.limit ? ` --offset ${(filter.offset ?? 0) + filter.limit} shows any others.` : '';
  const total = `${counted(memories.length, `${retired ? 'retired' : 'live'} memory`)}.${more}`;
  const text = () => blocks(memories.map(renderMemory).join('\n'), wrap(total));
  return { data: { count: memories.length, memories }, text };
}
