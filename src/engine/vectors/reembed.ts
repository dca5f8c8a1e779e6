import { atMost, idsOf, slices } from '../../collections.ts';
import { splitIntoChunks } from '../../models/chunking.ts';
import { type Embedder, widthOf } from '../../models/embedder.ts';
import { CallFailure, isOwnFault } from '../../models/failures.ts';
import { hashOf } from '../../rules/memory.ts';
import { type NewAnswer, recallAnswers, rememberAnswers } from '../../store/ledger/answers.ts';
import { chunksFor } from '../../store/vectors/chunks.ts';
import { type IndexedText, isWellCut, type Reembedded, readIndexedTexts } from '../../store/vectors/reindexing.ts';
import { RUNS_BEFORE_PARKING } from '../asker.ts';
import type { Run } from '../run.ts';
import { embedPiecesWithFallback, isProviderEmbedder } from './lexical-fallback.ts';
import { findSecretMemories } from './withheld-memories.ts';

export type Reembedding = Pick<Run, 'store' | 'tally' | 'signal' | 'track'>;

const PAGE = 500;

const succeeded = (result: unknown) => !(result instanceof CallFailure);

/**
 * Embeds memories a page at a time, and saves each page. Chunks that match their text keep their cuts and ids. A text
 * that holds a secret is sent to a provider only if `isForApplication`: another application searches the vectors.
 */
export async function reembed(
  run: Reembedding,
  embedder: Embedder,
  ids: string[],
  { isForApplication }: { isForApplication: boolean },
  save: (page: Reembedded[]) => unknown,
) {
  const { store, tally, signal, track } = run;
  const keyOf = ({ id, hash }: IndexedText) => hashOf(['embed', embedder.name, id, hash].join());
  const failures: CallFailure[] = [];
  const parked: string[] = [];
  const tick = track('embed memories', ids.length);

  await atMost(2, [...slices(ids, PAGE)], async (page) => {
    signal.throwIfAborted();
    const all = await readIndexedTexts(store, page);
    const earlier = await recallAnswers(store, all.map(keyOf));
    const strikesOf = (text: IndexedText) => earlier.get(keyOf(text))?.failures ?? 0;
    const isParked = (text: IndexedText) => !text.content.trim() || strikesOf(text) >= RUNS_BEFORE_PARKING;
    parked.push(...idsOf(all.filter(isParked)));
    const texts = all.filter((text) => !isParked(text));

    const broken = texts.filter((text) => !isWellCut(store, text));
    const recut = await splitIntoChunks(broken.map(({ content }) => content));
    const cuts = new Map(broken.map((text, index) => [text, recut[index]]));
    const pieces = texts.map((text) => cuts.get(text) ?? text.chunks);
    const withholdsSecrets = !isForApplication && isProviderEmbedder(embedder);
    const withheldIds = new Set(withholdsSecrets ? idsOf(await findSecretMemories(store, idsOf(texts))) : []);
    const isWithheld = texts.map(({ id }) => withheldIds.has(id));
    const results = await embedPiecesWithFallback(embedder, pieces, isWithheld);
    const sentResults = results.filter((_, index) => !isWithheld[index]);
    // A page may hold nothing but earlier failures, so a probe tells them from an outage.
    const providerWorks = sentResults.length === 0 || sentResults.some(succeeded) || succeeded(await widthOf(embedder));
    const strikes: NewAnswer[] = [];
    const embedded = texts.flatMap((text, index) => {
      const result = results[index]!;
      if (!(result instanceof CallFailure))
        return { ...text, chunks: chunksFor(text.id, result), recut: cuts.has(text) };
      failures.push(result);
      if (isOwnFault(result, providerWorks))
        strikes.push({ key: keyOf(text), version: 1, failures: strikesOf(text) + 1, sources: [text] });
      return [];
    });
    await rememberAnswers(store, strikes);
    if (embedded.length > 0) await save(embedded);
    tick(page.length);
  });
  tally.count('parked', parked.length);
  return { failures, parked };
}
