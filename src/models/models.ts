import { setMaxListeners } from 'node:events';
import type { Settings } from '../settings/load-settings.ts';
import { LOCAL_MODEL } from '../settings/providers.ts';
import { Budget } from './budget.ts';
import { BUILTIN_MODEL, builtinEmbedder } from './builtin-embedder.ts';
import { ChatModel } from './chat-model.ts';
import { localEmbedder } from './local/local-embedder.ts';
import { ProviderEmbedder } from './provider-embedder.ts';
import type { QuirkMemory } from './quirks.ts';

export type Models = ReturnType<typeof connectModels>;

/** The configured models, spending from one budget. Any may be missing. */
export function connectModels(settings: Settings, memory?: QuirkMemory, signal?: AbortSignal, budget = new Budget()) {
  // Every request in flight listens to it.
  if (signal) setMaxListeners(0, signal);
  const chat = settings.chat && new ChatModel(settings.chat, settings, budget, signal, memory);
  const isOther = settings.check && settings.check.model !== chat?.name;
  const local = localEmbedder(settings, signal);
  return {
    chat,
    /** Answers the second question. */
    checker: chat && isOther ? new ChatModel(settings.check!, settings, budget, signal, memory, chat) : chat,
    embedder:
      settings.CEMS_EMBEDDING_MODEL === BUILTIN_MODEL
        ? builtinEmbedder(settings.CEMS_EMBEDDING_DIMENSION)
        : settings.embedding
          ? new ProviderEmbedder(settings.embedding, settings, budget, signal, memory)
          : settings.CEMS_EMBEDDING_MODEL === LOCAL_MODEL
            ? local
            : undefined,
    /** For a store whose vectors are its own, even if it is not the configured embedder. Nothing is loaded until it is used. */
    local,
    budget,
  };
}
