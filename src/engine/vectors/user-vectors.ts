import * as z from 'zod';
import { idsOf } from '../../collections.ts';
import { splitIntoChunks } from '../../models/chunking.ts';
import { CallFailure } from '../../models/failures.ts';
import { type EmbeddedText, hashOf, type MemoryRef } from '../../rules/memory.ts';
import { decodeVector, encodeVector } from '../../store/vectors/chunks.ts';
import { writeVectors } from '../../store/vectors/reindexing.ts';
import { readVectorSpace } from '../../store/vectors/vector-space.ts';
import type { AnswerCache } from '../answer-cache.ts';
import { atOnce, batched } from '../batched.ts';
import type { Run } from '../run.ts';
import type { UserStore } from '../user-store.ts';
import { isProviderEmbedder } from './lexical-fallback.ts';
import { reembed } from './reembed.ts';
import { WrongEmbedder } from './vector-check.ts';
import { findSecretMemories, findSecretsWithUsableVectors } from './withheld-memories.ts';

export type UserVectors = ReturnType<typeof userVectors>;

type LeaveUndone = (cause: Error, amount?: number) => void;

const KEPT_VECTORS = { version: 1, answer: z.array(z.base64()) };

export function userVectors(run: Run, stored: UserStore, cache: AnswerCache, leaveUndone: LeaveUndone) {
  const { store, request, tally, models } = run;
  const embedTogether = batched((texts: string[]) => models.vectors.embed(texts), atOnce);
  const ahead = new Map<string, ReturnType<typeof embed>>();

  /** A dry run keeps the vectors for the real one, for as long as `sources` exist. */
  async function embed(content: string, sources: MemoryRef[]): Promise<EmbeddedText | CallFailure> {
    const found = await models.vectors.check();
    if (found instanceof CallFailure) return found;
    const key = hashOf(['vectors', found.space, content].join());
    const { answer: kept } = await cache.recall(key, KEPT_VECTORS);
    const [pieces] = kept ? await splitIntoChunks([content]) : [];
    if (kept && pieces?.length === kept.length) {
      const vectors = kept.map((encoded) => decodeVector(Buffer.from(encoded, 'base64')));
      const chunks = pieces.map((piece, seq) => ({ ...piece, vector: vectors[seq]! }));
      return { content, chunks, space: found.space };
    }
    const text = await embedTogether(content);
    if (text instanceof CallFailure || !request.dryRun) return text;
    const answer = text.chunks.map(({ vector }) => encodeVector(vector).toString('base64'));
    await cache.remember({ key, version: KEPT_VECTORS.version, answer, sources });
    return text;
  }

  const usesProvider = models.embedder !== undefined && isProviderEmbedder(models.embedder);

  /** Verifying a usable vector is no reason to send a secret to a provider. */
  async function excludeWithheld(ids: string[]): Promise<string[]> {
    if (!usesProvider) return ids;
    const withheldIds = await findSecretsWithUsableVectors(store, ids);
    tally.count('secrets_withheld', withheldIds.size);
    return ids.filter((id) => !withheldIds.has(id));
  }

  /** If the mirror has its own vectors, a broken one does not show that the application's must be rebuilt. */
  async function selectRowsToRepair(ids: string[]): Promise<string[]> {
    if (!usesProvider || store.mirror?.vectors?.shared) return ids;
    const withheldIds = new Set(idsOf(await findSecretMemories(store, ids)));
    return ids.filter((id) => !withheldIds.has(id));
  }

  return {
    /** Why no new text could be stored, if so. Worth knowing before a model is paid to write one. */
    async obstacle(): Promise<CallFailure | undefined> {
      const found = await models.vectors.check();
      return found instanceof CallFailure ? found : undefined;
    },

    /** A text as a change needs it. */
    embed(content: string, sources: MemoryRef[]) {
      const started = ahead.get(content);
      ahead.delete(content);
      return started ?? embed(content, sources);
    },

    /** Starts on a text that is likely to be needed. */
    embedAhead(content: string, sources: MemoryRef[]): void {
      const started = ahead.get(content) ?? embed(content, sources);
      started.catch(() => {});
      ahead.set(content, started);
    },

    /** Whether this run has just given every memory the vectors of another model. */
    justSwitched: Boolean(tally.results.model_switches),
    findOutdated: stored.findOutdated,

    /** Embeds memories again, and writes the vectors that differ. Gives how many it dealt with. */
    async refresh(requestedIds: string[]): Promise<number> {
      const ids = await excludeWithheld(requestedIds);
      if (ids.length === 0) return 0;
      const found = await models.vectors.check();
      if (found instanceof WrongEmbedder && !models.embedder) tally.count('waiting_for_embedder', ids.length);
      else if (found instanceof CallFailure) leaveUndone(found, ids.length);
      if (found instanceof CallFailure) return 0;
      if (request.dryRun) return ids.length;

      let refreshed = 0;
      const isForApplication = !(await readVectorSpace(store)).createdByCems;
      const { failures } = await reembed(run, found.embedder, ids, { isForApplication }, async (memories) => {
        // First, so that a kill leaves these unverified.
        await store.mirror?.vectors?.repair(await selectRowsToRepair(idsOf(memories)), (inputs) =>
          models.vectors.source.embed(inputs, memories),
        );
        const written = await writeVectors(store, memories, found.space);
        refreshed += written;
        tally.count('changes_dropped', memories.length - written);
      });
      for (const failure of failures) leaveUndone(failure);
      return refreshed;
    },
  };
}
