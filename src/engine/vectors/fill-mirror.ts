import { idsOf } from '../../collections.ts';
import { BUILTIN_MODEL } from '../../models/builtin-embedder.ts';
import { widthOf } from '../../models/embedder.ts';
import { CallFailure } from '../../models/failures.ts';
import { dropAllChunks, listWithoutChunks, markUnverified } from '../../store/ledger/source.ts';
import { writeVectors } from '../../store/vectors/reindexing.ts';
import { readVectorSpace } from '../../store/vectors/vector-space.ts';
import type { Run } from '../run.ts';
import { type Reembedding, reembed } from './reembed.ts';

/**
 * Embeds the memories that a pull left without vectors. Vectors that are the mirror's own serve nobody else, so they are
 * simply made anew when another embedder is set. Gives the failures.
 */
export async function fillMirror(
  run: Reembedding & Pick<Run, 'models' | 'settings'>,
  userId?: string,
): Promise<CallFailure[]> {
  const { store, models, settings } = run;
  const { vectors } = store.mirror!;
  const { model, empty } = await readVectorSpace(store);
  const isWanted =
    model === BUILTIN_MODEL || settings.CEMS_EMBEDDING_MODEL || settings.embedding?.modelChosen || vectors;
  if (!vectors?.shared && !empty && isWanted && models.embedder && models.embedder.name !== model) {
    const width = await widthOf(models.embedder);
    if (width instanceof CallFailure) return [width];
    await dropAllChunks(store);
  }
  const ids = await listWithoutChunks(store, userId);
  if (ids.length === 0 || (vectors?.shared && !models.embedder)) return [];
  const found = await models.vectors.check();
  if (found instanceof CallFailure) return [found];
  const { failures } = await reembed(run, found.embedder, ids, { isForApplication: false }, async (memories) => {
    await writeVectors(store, memories, found.space);
    if (vectors) await markUnverified(store, idsOf(memories));
  });
  return failures;
}
