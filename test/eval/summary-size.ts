/**
 * `npm run eval:summaries -- PAIRS TEXTS`: how often a fact in a summary is found again, by the summary's number of lines.
 * The first text of each duplicate pair becomes a line, and the second is the query. Of the other texts, half are lines too
 * and half stay live.
 */
import { readFileSync } from 'node:fs';
import { slices, unique } from '../../src/collections.ts';
import { embedTexts } from '../../src/models/embedder.ts';
import { connectModels } from '../../src/models/models.ts';
import { hashOf } from '../../src/rules/memory.ts';
import { summaryText } from '../../src/rules/summary.ts';
import { cosine, wholeVector } from '../../src/rules/vectors.ts';
import { loadSettings } from '../../src/settings/load-settings.ts';
import { readLabelledPairs } from './labelled-pairs.ts';

const [pairsFile, textsFile] = process.argv.slice(2);
const { embedder } = connectModels(loadSettings());
if (!embedder || !textsFile)
  throw new Error('Name a file of pairs and one of texts, and configure an embedding provider.');

const pairs = readLabelledPairs(pairsFile)
  .flat()
  .filter(({ label }) => label === 'duplicate');
const [facts, queries] = [new Set(pairs.map(({ a }) => a)), new Set(pairs.map(({ b }) => b))];
const lines = readFileSync(textsFile, 'utf8').trim().split('\n');
const texts = unique([...lines.map((line) => JSON.parse(line).text), ...facts]).filter(
  (text) => facts.has(text) || !queries.has(text),
);
const isSummarized = (text) => facts.has(text) || hashOf(text) < '8';

const chunksOf = async (some) =>
  (await embedTexts(embedder, some)).map((chunks) => {
    if (chunks instanceof Error) throw chunks;
    return chunks;
  });
const asked = (await chunksOf(pairs.map(({ b }) => b))).map((chunks) => wholeVector(chunks));
const live = await chunksOf(texts.filter((text) => !isSummarized(text)));

for (const size of [1, 10, 20, 40, 80]) {
  const summaries = [...slices(texts.filter(isSummarized), size)];
  const embedded = await chunksOf(
    summaries.map((own) =>
      summaryText(
        'rules',
        own.map((text) => ({ text, project: null, sources: [] })),
      ),
    ),
  );
  const found = pairs.filter(({ a }, index) => {
    const score = (chunks) => Math.max(...chunks.map(({ vector }) => cosine(asked[index], vector)));
    const own = score(embedded[summaries.findIndex((summary) => summary.includes(a))]);
    return [...live, ...embedded].filter((chunks) => score(chunks) > own).length < 5;
  });
  console.log(`${size} lines: ${found.length} of ${pairs.length} among the top five hits`);
}
