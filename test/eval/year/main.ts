/** `npm run eval -- --year`: whether a year of maintenance leaves a store that answers better. */
import { fileURLToPath } from 'node:url';
import { Command, Option } from 'commander';
import { wholeNumber } from '../../../src/cli/usage/option-parsers.ts';
import { CemsError } from '../../../src/errors.ts';
import { JOB_NAMES } from '../../../src/jobs/catalog.ts';
import { loadSettings } from '../../../src/settings/load-settings.ts';
import { compare } from './compare.ts';
import { readDataSet } from './data-set.ts';
import { report } from './report.ts';

const BUNDLED = fileURLToPath(new URL('model-written.jsonl', import.meta.url));

const program = new Command('npm run eval --')
  .argument('[file]', 'JSON Lines of dated memories and questions; without one, a model-written data set')
  .option('--year', 'play a year of nights, and compare the store with an unmaintained one')
  .addOption(new Option('--without <jobs...>', 'also play the year without each of these jobs').choices(JOB_NAMES))
  .option('--real-model', 'ask the configured chat model, not one that answers from the labels')
  .option('--nights <n>', 'play at least this many nights from the first memory on', wholeNumber(1), 365)
  .option('--unused', 'simulate no searches during the year, so that every memory ages')
  .option('--verbose', 'print each question that lost its answer or gets an outdated one')
  .parse();

// The data's days are UTC, and the schedule follows the local zone.
process.env.TZ = 'UTC';

try {
  const data = readDataSet(program.args[0] ?? BUNDLED);
  const comparison = await compare(data, loadSettings(), program.opts());
  for (const { name, problems } of comparison.outcomes)
    for (const problem of problems) console.error(`${name}: ${problem}`);
  console.log(report(data, comparison, program.opts().verbose));
} catch (error) {
  if (!(error instanceof CemsError)) throw error;
  console.error(error.message);
  process.exitCode = error.exitCode;
}
