import { onTestFinished } from 'vitest';
import { Budget } from '../../src/models/budget.ts';
import { connectModels } from '../../src/models/models.ts';
import { judgePairs } from '../../src/models/tasks/judge-pairs.ts';
import { newMemory } from '../../src/rules/memory.ts';
import { covered } from './examples.ts';
import { range } from './notes.ts';
import { settingsFrom } from './settings.ts';
import { startProvider } from './simulated-provider.ts';

export const failure = (status, message, more = {}) => ({ status, body: { error: { message, ...more } } });

/** A provider for one test, with no database. Each call of `judge` or `embed` is a run of its own. */
export async function modelsBehind(intercept?) {
  const provider = await startProvider({ width: 32, intercept });
  onTestFinished(() => provider.close());
  const learnt = new Map();
  const memory = {
    load: async (model) => learnt.get(model),
    save: async (model, form) => void learnt.set(model, form),
  };
  const connect = ({ maxCalls, ...env } = {}) => {
    provider.requests = [];
    return connectModels(
      settingsFrom({ OPENAI_BASE_URL: provider.url, ...env }),
      memory,
      undefined,
      new Budget(maxCalls),
    );
  };
  return {
    provider,
    learnt,
    bodies: () => provider.requests.map(({ body }) => body),
    embed: (texts, env?) => connect(env).embedder.embed(texts),
    /** The relation of each pair, or the message of its failure. */
    async judge(count = 1, env?) {
      const { chat } = connect(env);
      const pairs = range(count)
        .map((n) => covered(n).map((text) => newMemory('', text)))
        .map(([a, b]) => ({ a, b }));
      const replies = await Promise.all(chat.batches(judgePairs, pairs).map((batch) => chat.ask(judgePairs, batch)));
      return replies.flat().map((reply) => reply.relation ?? reply.message);
    },
  };
}
