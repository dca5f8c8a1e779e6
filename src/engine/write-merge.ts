import { mergeMemories } from '../models/tasks/merge-memories.ts';
import { currentOf } from '../rules/earlier.ts';
import type { Memory } from '../rules/memory.ts';
import type { Objection } from '../rules/objection.ts';
import { sameWording } from '../rules/same-wording.ts';
import type { Ask, Reply } from './asker.ts';
import type { Gates } from './gates.ts';

interface Writer {
  ask: Ask;
  gates: Gates;
  /** Given a new text while the second question about it is out. */
  meanwhile?(text: string): void;
}

/**
 * A text that states all of some memories, by both gates. An objection earns one repair, unless this is itself the
 * repair after one.
 */
export async function writeMerge(models: Writer, memories: Memory[], after?: Objection): Promise<Reply<string>> {
  const written = models.gates.obstacle() ?? (await models.ask(mergeMemories, { memories, repair: after?.repair }));
  if (!('answer' in written)) return written;
  const cover = memories.map(currentOf).find((text) => sameWording(text, written.answer));
  const text = cover ?? written.answer;
  const reply = await models.gates.check(
    text,
    memories,
    cover ? 'cover' : 'merge',
    () => cover ?? models.meanwhile?.(text),
  );
  if (!('answer' in reply)) return reply;
  const { objection } = reply.answer;
  if (!objection) return { answer: text };
  if (!after) return writeMerge(models, memories, objection);
  return { parked: `the ${objection.gate} refused the model's merge`, detail: objection.why };
}
