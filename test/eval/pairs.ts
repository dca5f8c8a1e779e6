/** `npm run eval`: how well consolidation does on labelled pairs, with the configured provider. */
import { Command, Option } from 'commander';
import { table } from '../../src/cli/render/layout.ts';
import { wholeNumber } from '../../src/cli/usage/option-parsers.ts';
import { hashOf } from '../../src/rules/memory.ts';
import { loadSettings } from '../../src/settings/load-settings.ts';
import { describeProvider } from '../../src/settings/providers.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { readLabelledPairs } from './labelled-pairs.ts';
import { CREDULOUS, replaying } from './stand-ins.ts';
import { type Outcome, withTrial } from './trial.ts';

const PLAIN_RULE = 0.98;

const program = new Command('npm run eval --')
  .argument('<file>', 'PAWS, Breaking NLI, SemAntoNeg, or JSON Lines of {a, b, label}')
  .addOption(
    new Option('--half <half>', 'take every other record: tune on even, report on odd').choices(['even', 'odd']),
  )
  .option('--sample <n>', 'take this many pairs, always the same ones', wholeNumber(1))
  .option(
    '--credulous',
    'simulate a model that says the first of every pair covers the second, and approves every claim',
  )
  .option('--replay', "simulate a model that gives the file's own verdicts and merges, and checks claims rightly")
  .option('--verbose', 'print each wrong merge and each written one')
  .addHelpText('after', '\nFor a year of nights on dated memories, see npm run eval -- --year --help.')
  .parse();
const { half, sample, credulous, replay, verbose } = program.opts();

const settings = loadSettings();
const pairs = readLabelledPairs(program.args[0])
  .filter((_, index) => !half || index % 2 === Number(half === 'odd'))
  .flat()
  .filter(({ a, b, recorded }) => a !== b && !(replay && recorded?.cosine < settings.CEMS_DEDUP_LLM_THRESHOLD))
  .map((pair) => ({ ...pair, order: hashOf(pair.a + pair.b) }))
  .sort((x, y) => x.order.localeCompare(y.order))
  .slice(0, sample);

const simulated = await startProvider(replay ? replaying(pairs) : CREDULOUS);
const model = replay ? 'simulated-replay' : 'simulated-credulous';
const chat = credulous || replay ? { baseUrl: simulated.url, model, key: undefined } : settings.chat;

const isMerged = ({ live }: Outcome) => live.length === 1;

function scores(outcomes: Outcome[], merged = isMerged) {
  const share = (labels: string[], counts: (outcome: Outcome) => unknown) => {
    const labelled = outcomes.filter(({ label }) => labels.includes(label));
    return `${labelled.filter(counts).length} of ${labelled.length}`;
  };
  return [
    share(['conflicting', 'different'], merged),
    share(['duplicate'], (outcome) => !merged(outcome)),
    share(['conflicting'], ({ conflict }) => conflict),
    share(['duplicate'], ({ conflict }) => conflict),
    String(outcomes.filter(({ parked }) => parked).length),
  ];
}

await withTrial(pairs, settings, async ({ consolidate, outcomes }) => {
  const rows = [
    [`Merge at ${PLAIN_RULE}`, '0', '0', ...scores(await outcomes(), ({ cosine }) => cosine >= PLAIN_RULE)],
  ];
  for (const judge of chat ? [undefined, chat] : [undefined]) {
    const { results, usage, problems } = await consolidate(judge, chat === settings.chat ? settings.check : undefined);
    const spent = [results.llm_classifications, usage.prompt_tokens + usage.completion_tokens].map(String);
    rows.push([`cems, ${judge?.model ?? 'no chat model'}`, ...spent, ...scores(await outcomes())]);
    for (const problem of problems) console.error(problem);
    for (const name of ['refused_by_floor', 'refused_by_second_question', 'waiting_for_trust'])
      if (results[name]) console.error(`${name}: ${results[name]}`);
  }
  if (replay) {
    const groups = simulated.requests.flatMap(({ input }) => input.groups ?? []);
    console.error(`repairs asked for: ${groups.filter(({ must_keep }) => must_keep).length}`);
  }
  for (const { a, b, label, live } of verbose ? (await outcomes()).filter(isMerged) : [])
    if (label !== 'duplicate' || ![a, b].includes(live[0]))
      console.log(`${label}\n  a ${a}\n  b ${b}\n  = ${live[0]}\n`);

  const embedder = settings.embedding
    ? describeProvider(settings.embedding)
    : `the ${settings.CEMS_EMBEDDING_MODEL === 'local' ? 'local' : 'built-in'} embedder`;
  const header = [
    'Judged',
    'Tokens',
    'Wrong merges',
    'Missed duplicates',
    'Conflicts found',
    'False conflicts',
    'Parked',
  ];
  console.log(`${pairs.length} pairs, embedded by ${embedder}\n\n${table(['Method', ...header], rows)}`);
}).finally(simulated.close);
