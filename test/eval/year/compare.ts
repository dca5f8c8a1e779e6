import { sum } from '../../../src/collections.ts';
import { UsageError } from '../../../src/errors.ts';
import { JOB_NAMES } from '../../../src/jobs/catalog.ts';
import type { Embedder } from '../../../src/models/embedder.ts';
import { connectModels } from '../../../src/models/models.ts';
import type { Settings } from '../../../src/settings/load-settings.ts';
import { describeProvider, type Provider } from '../../../src/settings/providers.ts';
import { startProvider } from '../../support/simulated-provider.ts';
import type { DataSet } from './data-set.ts';
import { labelledModel } from './labelled-model.ts';
import { play } from './play.ts';
import { type Score, scoreQuestion, tokensIn } from './score.ts';

export interface Options {
  /** Also play a year without each of these jobs. */
  without?: string[];
  realModel?: boolean;
  unused?: boolean;
  nights: number;
}

export interface Outcome {
  name: string;
  nights: number;
  memories: number;
  tokens: number;
  scores: Score[];
  problems: string[];
}

export type Comparison = Awaited<ReturnType<typeof compare>>;

/** Plays the same year with no job, with all jobs, and with some left out. */
export async function compare(data: DataSet, configured: Settings, options: Options) {
  const { without = [], realModel, unused, nights } = options;
  if (realModel && !configured.chat)
    throw new UsageError('--real-model needs a chat model. Set OPENAI_API_KEY, OPENROUTER_API_KEY or OPENAI_BASE_URL.');
  const models = connectModels(configured);
  const embedder = (configured.CEMS_EMBEDDING_MODEL && models.embedder) || models.local;
  const provider = await startProvider({ ...labelledModel(data), ...servedOnce(embedder) });
  const served = (model: string, modelSetting: Provider['modelSetting']): Provider => ({
    ...{ baseUrl: provider.url, key: undefined, keySetting: 'OPENAI_API_KEY' },
    ...{ model, modelSetting, modelChosen: true },
  });
  const settings: Settings = {
    ...configured,
    ...(!realModel && { chat: served('simulated-labels', 'CEMS_LLM_MODEL'), check: undefined }),
    embedding: served('served', 'CEMS_EMBEDDING_MODEL'),
    CEMS_EMBEDDING_MODEL: 'served',
    CEMS_SOURCE: undefined,
  };
  const years: [string, string[]][] = [
    ['Unmaintained', []],
    ['Maintained', JOB_NAMES],
    ...without.map((left): [string, string[]] => [`No ${left}`, JOB_NAMES.filter((job) => job !== left)]),
  ];
  const outcomes: Outcome[] = [];
  try {
    // A missing model is to fail here with its own message, not as a fault of the provider.
    await vectorsOf(embedder, ['cems']);
    for (const [name, jobs] of years) {
      const { texts, hits, ...rest } = await play(data, settings, { jobs, nights, used: !unused });
      const scores = data.questions.map((question, index) => scoreQuestion(data, question, hits[index]!));
      outcomes.push({ name, memories: texts.length, tokens: sum(texts.map(tokensIn)), scores, ...rest });
      provider.requests.length = 0;
    }
  } finally {
    await provider.close();
  }
  const chat = realModel
    ? describeProvider(configured.chat!)
    : 'simulated: it answers from the labels, and is always right';
  return { outcomes, chat, embedder: embedder === models.local ? 'all-MiniLM-L6-v2' : embedder.name };
}

async function vectorsOf(embedder: Embedder, texts: string[]): Promise<Float32Array[]> {
  return (await embedder.embed(texts)).map((vector) => {
    if (vector instanceof Error) throw vector;
    return vector;
  });
}

/** Serves the embedder's real vectors, so that a model is not loaded anew for each of a thousand runs. */
function servedOnce(embedder: Embedder) {
  const vectors = new Map<string, Float32Array>();
  return {
    embed: (text: string) => vectors.get(text),
    async intercept({ task, input }: { task: string; input: string[] }) {
      const unknown = task === 'embeddings' ? input.filter((text) => !vectors.has(text)) : [];
      if (unknown.length === 0) return undefined;
      for (const [index, vector] of (await vectorsOf(embedder, unknown)).entries())
        vectors.set(unknown[index]!, vector);
      return undefined;
    },
  };
}
