import { catchUpOnErasures } from '../engine/catch-up.ts';
import { applyByHand } from '../engine/manual-run.ts';
import { modelsFor } from '../engine/models.ts';
import { Refusal, UsageError } from '../errors.ts';
import { joinTexts } from '../rules/distillation.ts';
import { wordsLost, wordsOf } from '../rules/erasure.ts';
import { MAX_MEMORY_BYTES } from '../rules/memory.ts';
import { isProtected, whyProtected } from '../rules/protection.ts';
import { describeResiduals } from '../rules/residuals.ts';
import { shortId } from '../rules/short-id.ts';
import type { Context } from '../store/db/store.ts';
import { deleteResidual, listResidualIds } from '../store/ledger/residuals.ts';
import { findMemories } from './find-one.ts';
import { flagEntityPages } from './flag-entity-pages.ts';

/**
 * Gives a memory a person's own text. Words that it loses count as erased, as they would in any other edit, and a title
 * that holds one is removed. The unchanged text confirms that the memory holds no erased words.
 */
export async function edit(context: Context, idPrefix: string, content: string, signal?: AbortSignal) {
  const { store } = context;
  if (Buffer.byteLength(content) > MAX_MEMORY_BYTES)
    throw new UsageError('The text is above the limit of 1 MB. Split it.');
  const memory = (await findMemories(context, [idPrefix]))[0]!;
  const refuse = (why: string) => new Refusal(`Memory ${shortId(memory.id)} ${why} Nothing was changed.`);
  if (memory.retiredAt !== null) throw refuse('is retired. Restore it first, or forget it.');
  const done = { memory_id: memory.id, earlier_content: memory.content, content };
  if (content === memory.content) {
    await deleteResidual(store, memory.id);
    return { run_id: null, ...done, notes: [], problems: [] };
  }
  if (isProtected(memory)) throw refuse(whyProtected(memory));

  const [text] = await modelsFor(context, signal).vectors.embedNow([content]);
  const removedWords = wordsLost(joinTexts(memory), content);
  const hasRemovedWord = (other: string) => wordsOf(other).some((word) => removedWords.has(word));
  const title = memory.title && hasRemovedWord(memory.title) ? null : undefined;
  const edit = { text, title, from: [], saidAt: Date.now(), saidSince: null, isDated: true };
  await flagEntityPages(store, [memory], (page) => hasRemovedWord(page.content));
  const run = await applyByHand(context, 'edit', [
    { kind: 'edit', reason: 'edited by a person', steps: [{ action: 'edit', memory, edit }] },
  ]);
  const notes = await catchUpOnErasures(context);
  return { ...run, ...done, notes, problems: describeResiduals(await listResidualIds(store, memory.userId)) };
}
