import { counted, number } from '../../counted.ts';
import { defineJob } from '../../engine/job.ts';
import { switchModelIfAsked } from '../../engine/vectors/switch-model.ts';
import { AGEING_NOTES, retireIdle } from '../steps/retire-idle.ts';
import { findDue } from './due.ts';

/**
 * Moves the store to another embedding model if the settings ask for that. Otherwise it embeds again the memories whose
 * vectors are unverified or broken. Then it archives the memories that have long been idle.
 */
export default defineJob({
  counters: ['total_memories', 'memories_reindexed', 'memories_archived'],
  notes: {
    ...AGEING_NOTES,
    already_current: (count) => `${number(count)} already current; --full-sweep redoes them`,
    retired_reindexed: (count) => `${counted(count, 'retired memory')} given new vectors too, in case of a restore`,
    waiting_for_embedder: (count) => `${number(count)} waiting for an embedding provider; set its key or base URL`,
    not_idle: (count) => `${number(count)} not due for the archive: protected, or updated or shown recently`,
  },

  prepare: switchModelIfAsked,

  async plan(work) {
    const { outdated, idle, page } = await findDue(work);
    work.count('memories_reindexed', await work.vectors.refresh(outdated));
    work.count('memories_archived', await retireIdle(work, 'archive', idle, page));
  },
});
