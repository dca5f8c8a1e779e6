/**
 * `npm run eval:reach -- PAIRS TEXTS`: how many of the labelled duplicates and conflicts below consolidation's threshold
 * reconcile puts to its judge, when all the texts are in one project. The judge is simulated, and finds every pair related.
 */
import { readFileSync } from 'node:fs';
import { maintain } from '../../src/engine/maintain.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { wordingOf } from '../../src/rules/same-wording.ts';
import { loadSettings } from '../../src/settings/load-settings.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { readLabelledPairs } from './labelled-pairs.ts';
import { withScratchStore } from './trial.ts';

const [pairsFile, textsFile] = process.argv.slice(2);
const configured = loadSettings();
if (!configured.embedding || !textsFile)
  throw new Error('Name a file of pairs and one of texts, and configure an embedding provider.');

const wanted = readLabelledPairs(pairsFile)
  .flat()
  .filter(({ label, recorded }) => label !== 'different' && recorded.cosine < configured.CEMS_DEDUP_LLM_THRESHOLD);
const records = readFileSync(textsFile, 'utf8')
  .trim()
  .split('\n')
  .map((line) => ({ content: JSON.parse(line).text }));
const provider = await startProvider({ judge: () => 'related' });
const chat = { baseUrl: provider.url, model: 'simulated', key: undefined };
const keyOf = (...texts) => texts.map(wordingOf).sort().join('\n');

await withScratchStore(records, { ...configured, chat, check: undefined }, async (context) => {
  await maintain(context, JOBS, { job: 'consolidation', fullSweep: true });
  provider.requests = [];
  const { results } = await maintain(context, JOBS, { job: 'reconcile', fullSweep: true });
  const judged = new Set(
    provider.requests.flatMap(({ input }) => input.pairs.map(({ a, b }) => keyOf(a.text, b.text))),
  );
  const { promptTokens, completionTokens } = provider.usage;
  console.log(
    `${results.memories_checked} memories, ${judged.size} pairs judged, ${promptTokens + completionTokens} tokens`,
  );
  console.log(`Reached: ${wanted.filter(({ a, b }) => judged.has(keyOf(a, b))).length} of ${wanted.length}`);
}).finally(provider.close);
