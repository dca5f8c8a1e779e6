import type { Embedder } from '../../models/embedder.ts';
import { CallFailure } from '../../models/failures.ts';
import { type Change, editOf } from '../../rules/change.ts';
import type { EmbeddedText } from '../../rules/memory.ts';
import { RefusedInput } from '../../store/db/mirror.ts';
import type { Store } from '../../store/db/store.ts';
import { readSourceModel, recordSourceModel } from '../../store/ledger/source.ts';
import type { ApplyOptions } from '../../store/memories/apply-changes.ts';
import { compareSourceVectors } from './compare-source-vectors.ts';
import { WrongEmbedder } from './vector-check.ts';

type Embedded = Pick<EmbeddedText, 'chunks' | 'borrowed'>;

/** Embeds as the provider does, for an application that does not scale its vectors. Throws if any input fails. */
export async function embedAsGiven(embedder: Embedder, inputs: string[], scales = false): Promise<Float32Array[]> {
  return (await embedder.embed(inputs)).map((vector, index) => {
    if (vector instanceof CallFailure) throw vector.blame === 'input' ? new RefusedInput(inputs[index]!) : vector;
    const length = scales ? 1 : (embedder.givenLength?.(vector) ?? 1);
    return length === 1 ? vector : vector.map((value) => value * length);
  });
}

/** Makes the vectors of a source's rows, and only ever those that its application would have stored. */
export class SourceEmbedder {
  private checked: Promise<{ embedder: Embedder; scales: boolean } | CallFailure> | undefined;

  constructor(
    private readonly store: Store,
    private readonly embedder: Embedder | undefined,
  ) {}

  /** Checked once, at first need, by embedding a few of the application's rows again. */
  check() {
    this.checked ??= this.compare();
    return this.checked;
  }

  /** Why nothing at all should be changed, if so. A model that has passed before costs no request. */
  async objection(): Promise<WrongEmbedder | undefined> {
    const { store, embedder } = this;
    if (!embedder || !store.mirror?.vectors || (await readSourceModel(store)) === embedder.name) return undefined;
    const found = await this.check();
    return found instanceof WrongEmbedder ? found : undefined;
  }

  /** `texts` have just been embedded for the mirror, and their vectors may serve again. */
  async embed(inputs: string[], texts: Embedded[] = []): Promise<Float32Array[]> {
    if (inputs.length === 0) return [];
    const found = await this.check();
    if (found instanceof CallFailure) throw found;
    const known = await this.reusable(texts);
    const missing = inputs.filter((input) => !known.has(input));
    for (const [index, vector] of (await embedAsGiven(found.embedder, missing, found.scales)).entries())
      known.set(missing[index]!, vector);
    return inputs.map((input) => known.get(input)!);
  }

  /** What `applyChanges` needs. An undo's vectors are old ones, which come back with their rows. */
  async forChanges(changes: Change[]): Promise<ApplyOptions['rowVectors']> {
    const steps = changes.flatMap(({ steps, undoes }) => (undoes ? [] : steps));
    const known = await this.reusable(steps.flatMap((step) => editOf(step).text ?? []));
    return { known, embed: (inputs) => this.embed(inputs) };
  }

  private async reusable(texts: Embedded[]): Promise<Map<string, Float32Array>> {
    const found = this.store.mirror?.vectors?.shared && (await this.checked);
    const chunks =
      found && 'scales' in found && found.scales ? texts.flatMap((text) => (text.borrowed ? [] : text.chunks)) : [];
    return new Map(chunks.map(({ content, vector }) => [content, vector]));
  }

  private async compare() {
    const { store, embedder } = this;
    const found = await compareSourceVectors(store.mirror!.vectors!, embedder);
    if (!(found instanceof CallFailure) && (await recordSourceModel(store, found.embedder.name)))
      await store.mirror!.pull();
    return found;
  }
}
