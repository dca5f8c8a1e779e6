import { CemsError, EXIT, UsageError } from '../../errors.ts';
import { BUILTIN_MODEL } from '../../models/builtin-embedder.ts';
import { type Embedder, widthOf } from '../../models/embedder.ts';
import { CallFailure } from '../../models/failures.ts';
import { countMemories } from '../../store/memories/overview.ts';
import { listUnstaged, stage, swapInStaged, type Target } from '../../store/vectors/staging.ts';
import { maxIndexWidth } from '../../store/vectors/vector-index.ts';
import { readVectorSpace, type VectorSpace } from '../../store/vectors/vector-space.ts';
import { modelsFor } from '../models.ts';
import type { Run } from '../run.ts';
import { fillMirror } from './fill-mirror.ts';
import { reembed } from './reembed.ts';
import { embedAsGiven } from './source-vectors.ts';
import { WrongEmbedder } from './vector-check.ts';

const MOST_CATCH_UPS = 20;
const TELL_THE_APPLICATION =
  'The application embeds its own queries: give it that model and width too, and restart it.';

/** Moves the whole store to the configured model, if that is not its own and the move is plainly wanted. */
export async function switchModelIfAsked(run: Run): Promise<void> {
  const { store, settings, models, request, tally } = run;
  const { embedder } = models;
  if (store.mirror) return switchSourceIfAsked(run);
  const space = await readVectorSpace(store);
  if (!embedder || (space.empty && space.createdByCems)) return;
  if (request.switchModel && !space.createdByCems) await requireOwnWidth(run);
  const leavesBuiltin = space.model === BUILTIN_MODEL && embedder.name !== BUILTIN_MODEL;
  const mismatch = leavesBuiltin || (await models.vectors.check());
  if (mismatch !== true && !(mismatch instanceof WrongEmbedder)) return;

  const objection = objectionTo(run, space, embedder, leavesBuiltin);
  if (objection) return leavesBuiltin ? tally.note(objection) : tally.fail(new CemsError(objection, EXIT.workLeft));

  const width = await measure(embedder);
  const most = maxIndexWidth(space.type);
  if (width > most) {
    const remedy = space.createdByCems
      ? `set CEMS_EMBEDDING_DIMENSION to ${most} or less, if the model can shorten its vectors`
      : 'choose a narrower model';
    run.announce(
      `${embedder.name} gives ${width} dimensions, and HNSW indexes at most ${most}: after the switch the store has no vector index, and searches scan every row. To avoid that, ${remedy}.`,
    );
  }
  const target = { model: embedder.name, width };
  if (!request.dryRun) {
    await run.locks.whenFree('vector space', request.waitSeconds, async () => {
      // Another host may have done it while this one waited.
      if ((await readVectorSpace(store)).id === space.id) await stageAndSwap(run, embedder, target);
    });
    models.vectors.checkAfresh();
  }

  const { live, retired } = await countMemories(store);
  tally.count('model_switches');
  tally.count('memories_reindexed', live - (tally.results.parked ?? 0));
  tally.count('retired_reindexed', retired);
  tally.note(
    `${request.dryRun ? 'would switch' : 'switched'} from ${space.model ?? 'the earlier model'} to ${target.model} (${width} dimensions); every memory is then due for consolidation`,
  );
  if (!space.createdByCems) {
    run.announce(
      `The CEMS server embeds its own queries: set CEMS_EMBEDDING_MODEL=${settings.embedding?.model} and CEMS_EMBEDDING_DIMENSION=${width} there too, and restart it.`,
    );
  }
}

/** A source's application embeds its own queries, so its model changes only at an operator's word. */
async function switchSourceIfAsked(run: Run): Promise<void> {
  const { store, settings, models, request, tally } = run;
  const [{ embedder }, switchTo] = [models, store.mirror?.vectors?.switchTo];
  if (!request.switchModel || !switchTo) return;
  if (!embedder || !settings.embedding?.modelChosen || embedder.name === BUILTIN_MODEL)
    throw new UsageError("Nothing was switched. Set CEMS_EMBEDDING_MODEL to the provider's model that you want.");
  const found = await models.vectors.source.check();
  if (!(found instanceof CallFailure))
    return tally.note(`The vectors are already those of ${embedder.name}. ${TELL_THE_APPLICATION}`);
  if (!(found instanceof WrongEmbedder)) throw found;

  const target = { model: embedder.name, width: await measure(embedder) };
  if (target.width > maxIndexWidth('vector'))
    run.announce(
      `HNSW indexes at most ${maxIndexWidth('vector')} dimensions, so a vector index would go. CEMS_EMBEDDING_DIMENSION can shorten some models' vectors.`,
    );
  if (!request.dryRun) {
    await run.locks.whenFree('vector space', request.waitSeconds, async () => {
      tally.count('rows_reembedded', await switchTo(target, (inputs) => embedAsGiven(embedder, inputs)));
    });
  }
  tally.count('model_switches');
  run.announce(
    `${request.dryRun ? 'Would switch' : 'Switched'} the table and its entities to ${target.model} (${target.width} dimensions). ${TELL_THE_APPLICATION}`,
  );
  if (!request.dryRun) {
    models.vectors.checkAfresh();
    await store.mirror!.pull();
    for (const failure of await fillMirror(run)) tally.fail(failure);
  }
  tally.count('memories_reindexed', (await countMemories(store)).live);
}

async function measure(embedder: Embedder): Promise<number> {
  const width = await widthOf(embedder);
  if (width instanceof CallFailure) throw width;
  return width;
}

/** A CEMS server never sends `dimensions`, so after a switch to any other width it could neither add nor search. */
async function requireOwnWidth({ settings, store, signal, models }: Run): Promise<void> {
  const { CEMS_EMBEDDING_DIMENSION: wanted, ...unsized } = settings;
  if (!wanted || models.embedder?.name === BUILTIN_MODEL) return;
  const embedder = modelsFor({ settings: unsized, store }, signal, models.budget).embedder!;
  const own = await measure(embedder);
  if (own === wanted) return;
  throw new UsageError(
    `Nothing was switched: a CEMS server can use ${embedder.name} only at its own ${own} dimensions, not ${wanted}. Set CEMS_EMBEDDING_DIMENSION=${own}, or choose another model.`,
  );
}

function objectionTo({ settings, request }: Run, space: VectorSpace, embedder: Embedder, leavesBuiltin: boolean) {
  const found = `The store's vectors were made by ${space.model && space.model !== embedder.name ? space.model : 'another model'}, not by ${embedder.name}.`;
  const resized = space.model === embedder.name && (settings.CEMS_EMBEDDING_DIMENSION ?? space.width) !== space.width;
  if (request.keepModel) return `${found} Only "cems maintenance --job reindex" on the command line can switch models.`;
  if (!(settings.CEMS_EMBEDDING_MODEL || settings.embedding?.modelChosen || leavesBuiltin || resized)) {
    return `${found} That is merely the default, so nothing was switched. Set CEMS_EMBEDDING_MODEL to the model that you want.`;
  }
  if (!space.createdByCems && (embedder.name === BUILTIN_MODEL || !settings.embedding)) {
    return `${found} The CEMS server cannot embed its queries with the ${embedder.name === BUILTIN_MODEL ? 'built-in' : 'local'} embedder. Set CEMS_EMBEDDING_MODEL to the server's.`;
  }
  if (space.createdByCems || request.switchModel) return undefined;
  return `${found} The CEMS server embeds its own queries, so both must change together. Pass --switch-model, or set CEMS_EMBEDDING_MODEL to the server's.`;
}

/** The old vectors serve throughout. What is staged stays staged, so a later run resumes. */
async function stageAndSwap(run: Run, embedder: Embedder, target: Target): Promise<void> {
  const { store, tally } = run;
  const isForApplication = !(await readVectorSpace(store)).createdByCems;
  const exempt = new Set<string>();
  for (let attempt = 0; attempt < MOST_CATCH_UPS; attempt++) {
    const unstaged = (await listUnstaged(store, target)).filter((id) => !exempt.has(id));
    const { failures, parked } = await reembed(run, embedder, unstaged, { isForApplication }, (memories) =>
      stage(store, target, memories),
    );
    for (const id of parked) exempt.add(id);
    tally.count('left_undone', failures.length);
    if (failures[0]) tally.note('the old vectors still serve; the next reindex resumes the switch, and then archives');
    if (failures[0]) throw failures[0];
    if (await swapInStaged(store, target, exempt)) return;
  }
  const message = 'The store was too busy to switch models. Run reindex again at a quiet time; it resumes.';
  throw new CemsError(message, EXIT.workLeft);
}
