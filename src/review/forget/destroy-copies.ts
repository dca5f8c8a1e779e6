import { idsOf } from '../../collections.ts';
import type { Context } from '../../store/db/store.ts';
import { forgetErased } from '../../store/ledger/forget-erased.ts';
import { destroyMatchingMemories, markMatchingTextsErased } from '../../store/ledger/matching-texts.ts';
import { destroyRetired, listOrphanedRemains } from '../../store/memories/retired.ts';
import type { ForgetPlan } from './plan-forget.ts';

/**
 * The last step of `forget --hard`: destroys the copies of the forgotten words in the journal, the caches, the retired
 * memories and other mirrors. Returns a problem for each mirror that it may not change.
 */
export async function destroyCopies({ store, userId }: Context, plan: ForgetPlan): Promise<string[]> {
  const { matching, project } = plan;
  if (matching !== undefined) await markMatchingTextsErased(store, { matching, userId, project });
  await forgetErased(store, userId);
  await destroyRetired(store, await listOrphanedRemains(store, userId), new Date(0));

  const problems: string[] = [];
  for (const { schema, isFiles, open } of (await store.mirror?.listOtherMirrors()) ?? []) {
    if (isFiles !== store.mirror!.isFiles) continue;
    if (!open) {
      problems.push(
        `The mirror ${schema} may hold copies, but belongs to another database role. Run the same command as that role, or drop that schema.`,
      );
      continue;
    }
    const otherMirror = await open();
    await destroyMatchingMemories(
      otherMirror,
      { matching, userId, project },
      idsOf([...plan.memories, ...plan.tombstoned]),
    );
    await otherMirror.close();
  }
  return problems;
}
