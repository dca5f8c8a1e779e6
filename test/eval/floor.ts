/** `npm run eval:floor -- FILE...`: what the floor and the same wording make of labelled pairs, or of pairs with a verdict and a merge. */
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { addsCodeFence, hasEveryWord, inventedIn, isShorterThan, missingFrom } from '../../src/rules/floor.ts';
import { sameWording } from '../../src/rules/same-wording.ts';
import { readLabelledPairs } from './labelled-pairs.ts';

const { values, positionals } = parseArgs({ options: { refused: { type: 'boolean' } }, allowPositionals: true });
if (positionals.length === 0)
  throw new Error('Name the files of pairs. --refused also lists the duplicates that fail.');

function report(title, pairs, holds) {
  const count = pairs.filter(holds).length;
  console.log(`  ${title}: ${count} of ${pairs.length} (${((100 * count) / (pairs.length || 1)).toFixed(1)}%)`);
}

function reportPassing(title, pairs, objectionsTo, listRefused = false) {
  report(title, pairs, (pair) => {
    const objections = objectionsTo(pair);
    if (listRefused && objections.length > 0) console.log(`    ${JSON.stringify([objections, pair.a, pair.b])}`);
    return objections.length === 0;
  });
}

const toFirst = ({ a, b }) => missingFrom(a, b);
const toSecond = ({ a, b }) => missingFrom(b, a);
const toMerge = ({ a, b, merged }) => [
  ...missingFrom(merged, a),
  ...missingFrom(merged, b),
  ...inventedIn(merged, [a, b]),
  ...(isShorterThan(merged, [a, b]) ? [] : ['(too long)']),
  ...(addsCodeFence(merged, [a, b]) ? ['(code fence)'] : []),
];
const toVerdict = (pair) => (({ a: toFirst, b: toSecond })[pair.covered_by] ?? toMerge)(pair);
const standsFor = (text, other) => hasEveryWord(text, other) && missingFrom(text, other).length === 0;

function reportOthers(label, pairs) {
  reportPassing(`${label}, the first passes for the second`, pairs, toFirst);
  report(`${label}, one passes and has every word`, pairs, ({ a, b }) => standsFor(a, b) || standsFor(b, a));
  report(`${label}, same wording`, pairs, ({ a, b }) => sameWording(a, b));
}

function reportVerdicts(pairs) {
  const duplicates = pairs.filter(({ relation, cosine }) => relation === 'duplicate' && cosine >= 0.8);
  reportPassing('duplicates from cosine 0.80, pass as judged', duplicates, toVerdict, values.refused);
  reportPassing('duplicates from cosine 0.80, the written merge passes', duplicates, toMerge, values.refused);
  report('duplicates from cosine 0.80, same wording', duplicates, ({ a, b }) => sameWording(a, b));
  for (const [relation, some] of Map.groupBy(pairs, ({ relation }) => relation))
    if (relation !== 'duplicate') reportOthers(relation, some);
}

function reportLabelled(records) {
  const half = (parity) => records.flatMap((pairs, index) => (index % 2 === parity ? pairs : []));
  const duplicatesIn = (pairs) => pairs.filter(({ label }) => label === 'duplicate');
  reportPassing('duplicate, the first passes for the second', duplicatesIn(records.flat()), toFirst);
  reportPassing('  in even records', duplicatesIn(half(0)), toFirst, values.refused);
  reportPassing('  in odd records', duplicatesIn(half(1)), toFirst);
  reportPassing('duplicate, the second passes for the first', duplicatesIn(records.flat()), toSecond);
  for (const [label, some] of Map.groupBy(records.flat(), ({ label }) => label))
    if (label !== 'duplicate') reportOthers(label, some);
}

for (const path of positionals) {
  console.log(basename(path));
  const lines = readFileSync(path, 'utf8').trim().split('\n');
  if (lines[0].includes('"relation"')) reportVerdicts(lines.map((line) => JSON.parse(line)));
  else reportLabelled(readLabelledPairs(path));
}
