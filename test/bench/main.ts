import { availableParallelism, cpus } from 'node:os';
import chalk from 'chalk';
import { Argument, Command } from 'commander';
import { wholeNumber } from '../../src/cli/usage/option-parsers.ts';
import type { Figure, Scenario } from './scenario.ts';
import { busyServer } from './scenarios/busy-server.ts';
import { commands } from './scenarios/commands.ts';
import { reflection, summarization } from './scenarios/condensing.ts';
import { consolidation, consolidationEngine } from './scenarios/consolidation.ts';
import { distantDatabase } from './scenarios/distant-database.ts';
import { awkwardStores, importing, realText } from './scenarios/imported.ts';
import { mem0InPlace, mem0OneUser } from './scenarios/mem0.ts';
import { pairSearch } from './scenarios/pair-search.ts';
import { reconciliation } from './scenarios/reconciliation.ts';
import { reindex } from './scenarios/reindex.ts';
import { million, nightly, oneGroup, oneGroupUnindexed } from './scenarios/scale.ts';
import { sources } from './scenarios/sources.ts';
import { status } from './scenarios/status.ts';
import { storeKind } from './store.ts';

const SCENARIOS = new Map<string, Scenario>([
  ['consolidation', consolidation],
  ['consolidation-engine', consolidationEngine],
  ['reconciliation', reconciliation],
  ['reflection', reflection],
  ['summarization', summarization],
  ['reindex', reindex],
  ['busy-server', busyServer],
  ['status', status],
  ['commands', commands],
  ['sources', sources],
  ['awkward-stores', awkwardStores],
  ['distant-database', distantDatabase],
  ['real-text', realText],
  ['import', importing],
  ['pair-search', pairSearch],
  ['one-group', oneGroup],
  ['one-group-unindexed', oneGroupUnindexed],
  ['nightly', nightly],
  ['mem0', mem0InPlace],
  ['mem0-one-user', mem0OneUser],
  ['million', million],
]);

const program = new Command('npm run bench --')
  .addArgument(new Argument('[scenario...]', 'the long ones run only when named').choices([...SCENARIOS.keys()]))
  .option('--runs <n>', 'give each figure as the median of this many runs', wholeNumber(1), 3)
  .parse();
const [asked, { runs }] = [program.args, program.opts()];

const machine = `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`;
console.log(`${storeKind}, ${machine}; ${runs > 1 ? `medians of ${runs}` : 'single'} runs`);
for (const [name, scenario] of SCENARIOS) {
  if (asked.length > 0 ? !asked.includes(name) : scenario.long) continue;
  console.log(`\n${chalk.bold(name)}: ${scenario.title}`);
  const results: Figure[][] = [];
  while (results.length < runs) results.push(await scenario.run());
  const figures = results[0].map((_, index) => medianOf(results.map((figures) => figures[index])));
  for (const figure of figures) console.log(row(figure));
  if (figures.some(({ wrong }) => wrong)) process.exitCode = 1;
}

/** A wrong outcome in any run is not averaged away. */
function medianOf(figures: Figure[]): Figure {
  const amount = ({ value }: Figure) => Number.parseFloat(value.replaceAll(',', ''));
  return figures.find(({ wrong }) => wrong) ?? figures.toSorted((a, b) => amount(a) - amount(b))[figures.length >> 1];
}

function row({ name, value, note = '', wrong }: Figure): string {
  const line = `  ${name.padEnd(30)}${value.padStart(14)}   ${note}`.trimEnd();
  return wrong ? chalk.red(`${line}   WRONG`) : line;
}
