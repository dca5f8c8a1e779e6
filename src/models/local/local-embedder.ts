import { yieldToEventLoop } from '../../collections.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { LOCAL_MODEL } from '../../settings/providers.ts';
import { builtinEmbedder } from '../builtin-embedder.ts';
import type { Embedder, Embedding } from '../embedder.ts';

/** The model knows only the Latin alphabet, and finds any two texts in another script alike. */
const canRead = (text: string) => /\p{sc=Latin}/u.test(text) && !/(?![\p{sc=Latin}\p{sc=Common}])\p{L}/u.test(text);

/** all-MiniLM-L6-v2, in this process. A text that it cannot read gets the built-in embedder's vector, and is paired by wording. */
export function localEmbedder(settings: Settings, signal?: AbortSignal): Embedder {
  let model: Promise<(text: string) => Promise<Float32Array>> | undefined;
  const load = async () =>
    (await import('./minilm.ts')).loadMiniLm(settings.CEMS_MODEL_DIR, settings.HF_ENDPOINT, signal);
  return {
    name: LOCAL_MODEL,
    async embed(texts) {
      const vectors: Embedding[] = [];
      for (const text of texts) {
        if (canRead(text)) {
          model ??= load();
          vectors.push(await (await model)(text));
        } else vectors.push(...(await builtinEmbedder().embed([text])));
        await yieldToEventLoop(signal);
      }
      return vectors;
    },
  };
}
