import { allFinished, slices } from '../collections.ts';
import { modelsFor } from '../engine/models.ts';
import { compareWithStore } from '../engine/vectors/vector-check.ts';
import { BUILTIN_MODEL } from '../models/builtin-embedder.ts';
import { type Embedder, widthOf } from '../models/embedder.ts';
import { CallFailure } from '../models/failures.ts';
import type { Models } from '../models/models.ts';
import { PROBE_PAIR } from '../models/probe-inputs.ts';
import { checkClaims } from '../models/tasks/check-claims.ts';
import { judgePairs } from '../models/tasks/judge-pairs.ts';
import type { Claim, Finding as ClaimFinding } from '../rules/claim.ts';
import { examination } from '../rules/decoys.ts';
import { LOCAL_MODEL } from '../settings/providers.ts';
import type { Context } from '../store/db/store.ts';
import { readVectorSpace } from '../store/vectors/vector-space.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

const CLAIMS_PER_REQUEST = 6;
const MOST_MISSED = 1;
const SET_A_PROVIDER = 'Set OPENAI_API_KEY, OPENROUTER_API_KEY, OPENAI_BASE_URL or CEMS_LLM_BASE_URL.';

/** Costs one small request, which contains no stored memory. */
export async function checkChat({ chat }: Models): Promise<Finding> {
  if (!chat) return warning('chat model', 'none: only copies are merged, and nothing is condensed', SET_A_PROVIDER);
  const [reply] = await chat.ask(judgePairs, [PROBE_PAIR]);
  return reply instanceof CallFailure
    ? problem('chat model', reply.message)
    : ok('chat model', `${chat.name} answers in the right form`);
}

/** Scores the model that answers the second question, on every kind of decoy and on true claims. No memory is sent. */
export async function checkChecker({ checker }: Models): Promise<Finding[]> {
  if (!checker) return [];
  const check = 'second question';
  const { lineUp, decoys, truths } = examination();
  const batches = [...slices(lineUp, CLAIMS_PER_REQUEST)];
  const findings = (await allFinished(batches.map((batch) => checker.ask(checkClaims, batch)))).flat();
  const failure = findings.find((finding) => finding instanceof CallFailure);
  if (failure) return [problem(check, failure.message)];

  const findingOn = (claim: Claim) => findings[lineUp.indexOf(claim)] as ClaimFinding;
  const missed = decoys.filter((decoy) => decoy.isApprovedBy(findingOn(decoy))).length;
  const accepted = truths
    .map(findingOn)
    .filter(({ sound, holdsFor }) => sound && [1, 2].every((id) => holdsFor.includes(id))).length;
  const score = `${checker.name} refused ${decoys.length - missed} of ${decoys.length} false claims, and accepted ${accepted} of ${truths.length} true ones`;
  const remedy = 'Set CEMS_CHECK_MODEL to a stronger model.';
  if (missed > MOST_MISSED) return [problem(check, score, `Little but copies will be merged. ${remedy}`)];
  return [accepted * 2 < truths.length ? warning(check, score, remedy) : ok(check, score)];
}

export async function checkEmbedder({ embedder }: Models): Promise<Finding> {
  const fallback = 'no provider: the built-in embedder finds similar wording, not similar meaning';
  if (!embedder)
    return warning('embeddings', fallback, 'Set CEMS_EMBEDDING_MODEL=local, which needs no key, or a provider.');
  const width = await widthOf(embedder);
  return width instanceof CallFailure
    ? problem('embeddings', width.message)
    : ok('embeddings', `${embedder.name} gives ${width} dimensions`);
}

/** `compare` checks `embedder` against the application's vectors. */
export async function describeSourceVectors(
  embedder: Embedder | undefined,
  compare: () => Promise<unknown>,
): Promise<Finding> {
  const check = 'vector space';
  if (!embedder)
    return warning(check, 'no embedder is set, so no row can be given a new text', "Set the application's own.");
  const result = await compare();
  return result instanceof CallFailure
    ? problem(check, result.message)
    : ok(check, `the application's vectors are those of ${embedder.name}`);
}

export async function checkVectorSpace(context: Context, { embedder }: Models): Promise<Finding> {
  const [{ store }, check] = [context, 'vector space'];
  if (store.mirror?.vectors) return describeSourceVectors(embedder, () => modelsFor(context).vectors.source.check());
  if (store.mirror) return ok(check, "the mirror's own, made anew when the embedder changes");
  const space = await readVectorSpace(store);
  if (space.empty && space.createdByCems) return ok(check, 'empty; the first import sets its model');
  if (space.model === BUILTIN_MODEL) {
    const waiting = embedder && embedder.name !== BUILTIN_MODEL;
    const detail = `the built-in embedder, ${space.width} dimensions`;
    return waiting
      ? warning(check, detail, `Run "cems maintenance --job reindex" to move to ${embedder.name}.`)
      : ok(check, detail);
  }
  if (space.model === LOCAL_MODEL && !context.settings.embedding?.modelChosen) return ok(check, 'the local embedder');
  if (!embedder)
    return warning(check, `made by ${space.model ?? 'a provider'}; no new vectors can be written`, SET_A_PROVIDER);
  const failure = await compareWithStore(store, space, embedder);
  return failure ? problem(check, failure.message) : ok(check, `the store's vectors are those of ${embedder.name}`);
}
