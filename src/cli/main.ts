import { CommanderError } from 'commander';
import { codeOf, EXIT } from '../errors.ts';
import { buildProgram } from './program.ts';

// A reader such as `head` has seen enough. The command still ends in order, so that the store is closed.
process.stderr.on('error', () => {});
process.stdout.on('error', (error) => {
  if (codeOf(error) === 'EPIPE') return;
  process.stderr.write(`cems: Cannot write the output (${codeOf(error)}). Check the free space.\n`);
  process.exitCode = EXIT.failed;
});

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  if (process.exitCode !== EXIT.done && process.argv.includes('--json')) {
    const failure = { success: false, error: error.message.replace(/^error: /, ''), exit_code: EXIT.usage };
    process.stdout.write(`${JSON.stringify(failure)}\n`);
  }
}
