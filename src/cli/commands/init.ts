import { counted } from '../../counted.ts';
import type { Context } from '../../store/db/store.ts';
import { countMemories } from '../../store/memories/overview.ts';
import type { Result, Session } from '../execute.ts';
import { wrap } from '../render/layout.ts';
import { safeLine } from '../render/safe-text.ts';

export default async function init(_: object, { withContext }: Session): Promise<Result> {
  const summary = async ({ store }: Context) => ({ store: store.name, memories: await countMemories(store) });
  const data = await withContext(summary, { create: true, isInit: true });
  return { data, text: () => wrap(`Ready: ${safeLine(data.store)}, with ${counted(data.memories.live, 'memory')}.`) };
}
