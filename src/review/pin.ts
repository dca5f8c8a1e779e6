import { idsOf } from '../collections.ts';
import { applyByHand } from '../engine/manual-run.ts';
import { Refusal } from '../errors.ts';
import type { Change } from '../rules/change.ts';
import { isPin, PINNED } from '../rules/protection.ts';
import { shortId } from '../rules/short-id.ts';
import type { Context } from '../store/db/store.ts';
import { findMemories } from './find-one.ts';

export async function setPinned(context: Context, idPrefixes: string[], kind: 'pin' | 'unpin') {
  const memories = await findMemories(context, idPrefixes);
  const retired = memories.find(({ retiredAt }) => retiredAt !== null);
  if (retired) throw new Refusal(`Memory ${shortId(retired.id)} is retired. Restore it first. Nothing was changed.`);

  const changing = memories.filter(({ tags }) => tags.some(isPin) === (kind === 'unpin'));
  // A tag such as "pinned; important" keeps its other parts.
  const others = (tag: string) => tag.split(/[;,|]/).flatMap((part) => (isPin(part) ? [] : part.trim() || []));
  const editOf = (pins: string[]) => ({ removeTags: pins, addTags: kind === 'pin' ? [PINNED] : pins.flatMap(others) });
  const changes = changing.map((memory): Change => {
    const edit = editOf(memory.tags.filter(isPin));
    return { kind, reason: `${kind}ned by a person`, steps: [{ action: 'edit', memory, edit }] };
  });
  const { run_id } = await applyByHand(context, kind, changes);
  return { run_id, changed: idsOf(changing), unchanged: memories.length - changing.length };
}
