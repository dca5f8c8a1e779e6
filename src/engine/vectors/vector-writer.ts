import { CemsError, EXIT } from '../../errors.ts';
import { BUILTIN_MODEL, builtinEmbedder } from '../../models/builtin-embedder.ts';
import { loadTokenizer, splitIntoChunks } from '../../models/chunking.ts';
import { type Embedder, widthOf } from '../../models/embedder.ts';
import { CallFailure } from '../../models/failures.ts';
import type { Models } from '../../models/models.ts';
import type { EmbeddedText } from '../../rules/memory.ts';
import { holdsSecret } from '../../rules/secrets.ts';
import { LOCAL_MODEL } from '../../settings/providers.ts';
import { type Context, type Store, transact } from '../../store/db/store.ts';
import { lockChunks, retypeVectors } from '../../store/vectors/retype-vectors.ts';
import { readVectorSpace, recordVectorModel, type VectorSpace } from '../../store/vectors/vector-space.ts';
import { embedPiecesWithFallback, isProviderEmbedder } from './lexical-fallback.ts';
import { SourceEmbedder } from './source-vectors.ts';
import { compareWithStore, mismatch, WrongEmbedder } from './vector-check.ts';

interface StoreEmbedder {
  embedder: Embedder;
  space: number;
  /** True if `embedder` is a provider's and only cems searches the vectors, so that no secret needs to be sent. */
  withholdsSecrets: boolean;
}

/** Makes vectors for a store, and only ever in that store's vector space. */
export class VectorWriter {
  /** For the rows behind a mirror. */
  source: SourceEmbedder;
  private checked: Promise<StoreEmbedder | CallFailure> | undefined;

  constructor(
    private readonly context: Context,
    private readonly models: Models,
  ) {
    this.source = new SourceEmbedder(context.store, models.embedder);
  }

  /** The store's embedder, or why vectors cannot be written. Checked once, at first need. */
  check() {
    this.checked ??= Promise.all([this.findEmbedder(), loadTokenizer()]).then(([found]) => found);
    return this.checked;
  }

  /** For after a switch of model. */
  checkAfresh(): void {
    this.checked = undefined;
    this.source = new SourceEmbedder(this.context.store, this.models.embedder);
  }

  /** For work that cannot wait for a later run. */
  async require() {
    const found = await this.check();
    if (found instanceof CallFailure)
      throw new CemsError(found.message, found instanceof WrongEmbedder ? EXIT.usage : EXIT.failed);
    return found;
  }

  async embed(texts: string[]): Promise<(EmbeddedText | CallFailure)[]> {
    if (texts.length === 0) return [];
    const found = await this.check();
    if (found instanceof CallFailure) return texts.map(() => found);
    const isWithheld: boolean[] = [];
    for (const text of texts) isWithheld.push(found.withholdsSecrets && (await holdsSecret(text)));
    return (await embedPiecesWithFallback(found.embedder, await splitIntoChunks(texts), isWithheld)).map(
      (chunks, index) =>
        chunks instanceof CallFailure ? chunks : { content: texts[index]!, chunks, space: found.space },
    );
  }

  async embedNow(texts: string[]): Promise<EmbeddedText[]> {
    if (texts.length > 0) await this.require();
    return (await this.embed(texts)).map((text) => {
      if (text instanceof CallFailure) throw new CemsError(text.message);
      return text;
    });
  }

  private async findEmbedder(): Promise<StoreEmbedder | CallFailure> {
    const { store, settings } = this.context;
    if (store.mirror?.vectors?.shared) {
      const found = await this.source.check();
      return found instanceof CallFailure
        ? found
        : { ...found, space: (await readVectorSpace(store)).id, withholdsSecrets: false };
    }
    const space = await readVectorSpace(store);
    if (space.empty && space.createdByCems) {
      return adoptEmbedder(store, space, this.models.embedder ?? builtinEmbedder(settings.CEMS_EMBEDDING_DIMENSION));
    }
    const staysLocal =
      space.model === LOCAL_MODEL && !settings.embedding?.modelChosen && !settings.CEMS_EMBEDDING_MODEL;
    const configured = staysLocal ? this.models.local : this.models.embedder;
    const embedder = space.model === BUILTIN_MODEL ? builtinEmbedder(space.width ?? undefined) : configured;
    if (!embedder) {
      return new WrongEmbedder(
        `The store's vectors come from ${space.model ?? 'a provider'}, and no provider is set. Set its key or base URL.`,
      );
    }
    const failure = await compareWithStore(store, space, embedder);
    if (failure) return failure;
    const agreed = space.model === embedder.name || (await recordVectorModel(store, space.id, embedder.name));
    const withholdsSecrets = space.createdByCems && isProviderEmbedder(embedder);
    return agreed ? { embedder, space: space.id, withholdsSecrets } : mismatch(space, embedder);
  }
}

/** The first vectors of an empty store set its model and width. */
async function adoptEmbedder(store: Store, space: VectorSpace, embedder: Embedder) {
  const width = await widthOf(embedder);
  if (width instanceof CallFailure) return width;
  const matchesEmbedder = (candidate: VectorSpace) => candidate.model === embedder.name && candidate.width === width;
  if (!matchesEmbedder(space)) {
    await transact(store, async (transaction) => {
      // Another process may have adopted an embedder, and written vectors, since `space` was read.
      await lockChunks(transaction);
      const current = await readVectorSpace(transaction);
      if (current.empty && !matchesEmbedder(current)) await retypeVectors(transaction, embedder.name, width);
    });
  }
  const adopted = await readVectorSpace(store);
  if (!matchesEmbedder(adopted)) return mismatch(adopted, embedder);
  return { embedder, space: adopted.id, withholdsSecrets: isProviderEmbedder(embedder) };
}
