import type { Budget } from '../models/budget.ts';
import { connectModels } from '../models/models.ts';
import type { Context } from '../store/db/store.ts';
import { quirksIn } from '../store/ledger/model-quirks.ts';
import { VectorWriter } from './vectors/vector-writer.ts';

export type StoreModels = ReturnType<typeof modelsFor>;

/** The configured models, with what this store knows of them. */
export function modelsFor(context: Context, signal?: AbortSignal, budget?: Budget, keepsWidth = true) {
  // An application may ask its model for fewer dimensions than it has, and its table says how many.
  const width = (keepsWidth && context.store.mirror?.vectors?.width) || undefined;
  const settings = {
    ...context.settings,
    CEMS_EMBEDDING_DIMENSION: context.settings.CEMS_EMBEDDING_DIMENSION ?? width,
  };
  const models = connectModels(settings, quirksIn(context.store), signal, budget);
  return { ...models, vectors: new VectorWriter(context, models) };
}
