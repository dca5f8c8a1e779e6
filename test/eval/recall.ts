/** `npm run recall -- FILE`: the pair search against exact search, on the configured embedder's vectors of each line's "text". */
import { readFileSync } from 'node:fs';
import { unique } from '../../src/collections.ts';
import { connectModels } from '../../src/models/models.ts';
import { findCandidates, NEAREST } from '../../src/pairs/candidates.ts';
import { sketchOf } from '../../src/pairs/sketch.ts';
import { cosine } from '../../src/rules/vectors.ts';
import { loadSettings } from '../../src/settings/load-settings.ts';

const { embedder } = connectModels(loadSettings());
if (!embedder || !process.argv[2]) throw new Error('Name a JSON Lines file, and configure an embedding provider.');
const lines = readFileSync(process.argv[2], 'utf8').trim().split('\n');
const vectors = (await embedder.embed(unique(lines.map((line) => JSON.parse(line).text)))).map((vector) => {
  if (vector instanceof Error) throw vector;
  return vector;
});

const exact = vectors.map((own, index) =>
  vectors
    .map((vector, other) => ({ other, score: cosine(own, vector) }))
    .filter(({ other, score }) => other !== index && score >= 0.7)
    .sort((a, b) => b.score - a.score)
    .slice(0, NEAREST),
);
console.log(`${vectors.length} texts, embedded by ${embedder.name}`);
for (const threshold of [0.7, 0.8, 0.9]) {
  const candidates = await findCandidates(vectors.map(sketchOf), vectors.length, threshold);
  const wanted = exact.flatMap((nearest, index) =>
    nearest.filter(({ score }) => score >= threshold).map(({ other }) => candidates[index].includes(other)),
  );
  console.log(
    `  from cosine ${threshold}: ${wanted.filter(Boolean).length} of ${wanted.length} nearest neighbours found`,
  );
}
