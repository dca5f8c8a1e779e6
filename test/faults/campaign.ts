/** `npm run campaign`: hurts the built `cems` at random moments, and checks that nothing is lost. */
import { Command, Option } from 'commander';
import { wholeNumber } from '../../src/cli/usage/option-parsers.ts';
import { storeKind } from '../bench/store.ts';
import { createRandom } from '../bench/workload/random.ts';
import { faultsFor } from './injected-faults.ts';
import { type Rehearsal, rehearse, round } from './round.ts';
import { TARGETS } from './targets.ts';

const options = new Command('npm run campaign --')
  .addOption(new Option('--source <name>', 'what the jobs work on').choices(Object.keys(TARGETS)).default('cems'))
  .option('--kills <n>', 'how many runs to kill', wholeNumber(), 200)
  .option('--each <n>', 'how many runs get each other fault', wholeNumber(), 8)
  .option('--seed <text>', 'another seed gives other moments', 'campaign')
  .option('--restart <command>', 'a shell command that restarts the test server')
  .option('--disk <folder>', 'a small file system of its own, which the campaign may fill')
  .parse()
  .opts();

console.log(`${Object.keys(TARGETS[options.source]).join(' and ')}, ${storeKind}, simulated provider`);
const rehearsals: (Rehearsal & { name: string })[] = [];
for (const [name, target] of Object.entries(TARGETS[options.source]))
  for (const job of target.jobs) rehearsals.push({ name: `${job} on ${name}`, ...(await rehearse(target, job)) });

const random = createRandom(options.seed);
for (const [name, fault] of Object.entries(faultsFor(options))) {
  const wanted = fault.isFatal ? options.kills : options.each;
  const started = performance.now();
  let [rounds, recovered, failed, writes, undos] = [0, 0, 0, 0, 0];
  for (; recovered + failed < wanted && rounds < wanted * 3; rounds++) {
    const rehearsal = rehearsals[rounds % rehearsals.length];
    // Of five turns through the jobs, one kills their undos.
    const inUndo = Boolean(fault.isFatal && rehearsal.ofUndo) && Math.floor(rounds / rehearsals.length) % 5 === 1;
    try {
      const { struck, inWrite = false } = await round(rehearsal, fault, random.between(0, 1), inUndo);
      if (!struck) continue;
      recovered++;
      writes += Number(inWrite);
      undos += Number(inUndo);
    } catch (error) {
      failed++;
      process.exitCode = 1;
      console.error(`${name}, ${inUndo ? 'undo of ' : ''}${rehearsal.name}: ${error.stack.slice(0, 1500)}`);
    }
  }
  if (rounds === 0) continue;
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  console.log(
    `  ${name.padEnd(22)} ${recovered} runs struck and recovered (${writes} at a write, ${undos} undos), ` +
      `${failed} not recovered, ${rounds - recovered - failed} missed, ${seconds} s`,
  );
}
