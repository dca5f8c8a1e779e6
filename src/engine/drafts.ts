import { allFinished } from '../collections.ts';
import { splitIntoChunks } from '../models/chunking.ts';
import { CallFailure } from '../models/failures.ts';
import type { Draft, Step } from '../rules/change.ts';
import { getStoredHash } from '../rules/distillation.ts';
import { type EmbeddedText, hashOf, type Memory, type MemoryRef, uniqueTextKey } from '../rules/memory.ts';
import type { UserStore } from './user-store.ts';

export type Embed = (content: string, sources: MemoryRef[]) => Promise<EmbeddedText | CallFailure>;

/**
 * Makes steps that cannot fail for want of an embedder or for a text that is taken. `beside` are the memories that are
 * live after the rest of the change.
 */
export async function stepsFor(stored: UserStore, embed: Embed, drafts: Draft[], beside: Memory[] = []) {
  const results = drafts.map(({ memory, content = memory.content }) => ({
    ...memory,
    hash: content === memory.content ? getStoredHash(memory) : hashOf(content),
  }));
  const byProject = drafts.length > 0 && (await stored.isUniqueByProject());
  const twins = await stored.findTwins(results);
  const taken = new Set(beside.map((memory) => uniqueTextKey(memory, byProject)));
  const possible = drafts.flatMap((draft, index): Draft | [] => {
    const [result, twin] = [results[index]!, twins[index]];
    if (draft.action === 'retire' || (draft.action === 'edit' && result.retiredAt !== null)) return draft;
    const key = uniqueTextKey(result, byProject);
    const isTaken = (twin && twin !== result.id) || taken.has(key);
    taken.add(key);
    if (!isTaken) return draft;
    // Its text is live in another memory, so this one need not be.
    if (draft.content === undefined) return [];
    return { ...draft, action: draft.action === 'edit' ? 'retire' : 'edit' };
  });
  return allFinished(
    possible.map(async ({ content, edit, ...step }): Promise<Step> => {
      const isNew = content !== undefined && content !== step.memory.content;
      return {
        ...step,
        edit: { ...edit, text: isNew ? await textFor(stored, embed, step.memory, content) : undefined },
      };
    }),
  );
}

/** With no embedder at hand, the new text borrows the memory's vectors until reindex gives it its own. */
async function textFor(stored: UserStore, embed: Embed, memory: Memory, content: string): Promise<EmbeddedText> {
  const text = await embed(content, [memory]);
  if (!(text instanceof CallFailure)) return text;
  const space = await stored.readSpace();
  const old = (await stored.readWithChunks([memory.id]))[0]?.chunks ?? [];
  const [pieces = []] = await splitIntoChunks([content]);
  const chunks = pieces.flatMap((piece) => {
    // A line of a summary keeps its own, also when it moves up to its heading.
    const lender = old.find((chunk) => piece.content.endsWith(chunk.content)) ?? old[0];
    return lender ? { ...piece, vector: lender.vector } : [];
  });
  return { content, space, borrowed: true, chunks };
}
