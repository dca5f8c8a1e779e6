import { idsOf, unique } from '../collections.ts';
import { applyByHand } from '../engine/manual-run.ts';
import { Refusal } from '../errors.ts';
import type { Change } from '../rules/change.ts';
import { getStoredHash } from '../rules/distillation.ts';
import { shortId } from '../rules/short-id.ts';
import type { Context } from '../store/db/store.ts';
import { exemptRestored } from '../store/ledger/exemptions.ts';
import { findTwins } from '../store/memories/imports.ts';
import { findMemories } from './find-one.ts';

/** Brings retired memories back. Later runs leave them as they are. */
export async function restore(context: Context, idPrefixes: string[]) {
  const memories = await findMemories(context, idPrefixes);
  const retired = memories.filter(({ retiredAt }) => retiredAt !== null);
  const twins = await findTwins(
    context.store,
    retired.map((memory) => ({ ...memory, hash: getStoredHash(memory) })),
  );
  const twin = retired.find((_, index) => twins[index]);
  if (twin)
    throw new Refusal(
      `The text of ${shortId(twin.id)} is live again in another memory, so it needs no restoring. Nothing was changed.`,
    );

  const changes = retired.map(
    (memory): Change => ({ kind: 'restore', reason: 'restored by a person', steps: [{ action: 'restore', memory }] }),
  );
  const { run_id } = await applyByHand(context, 'restore', changes);
  for (const owner of unique(retired.map(({ userId }) => userId))) await exemptRestored(context.store, owner);
  return { run_id, changed: idsOf(retired), unchanged: memories.length - retired.length };
}
