import { type Command, Option } from 'commander';
import { notBlank, wholeNumber } from './option-parsers.ts';

/** Gives a function that declares a command under this heading of the help. */
export function commandGroup(program: Command, heading: string) {
  return (name: string, summary: string) => program.command(name).helpGroup(heading).description(summary).action(run);
}

/** A command's code is the file of its name in `commands/`. It is loaded only when it runs, to keep start-up short. */
async function run(this: Command): Promise<void> {
  const [{ execute }, code] = await Promise.all([import('../execute.ts'), import(`../commands/${this.name()}.ts`)]);
  const named = this.registeredArguments.map((argument, index) => [argument.name(), this.processedArgs[index]]);
  await execute(code.default, { ...this.optsWithGlobals(), ...Object.fromEntries(named) });
}

export const user = (description = 'only this user') => new Option('--user <name>', description).argParser(notBlank);

export const limit = (fallback: number) =>
  new Option('--limit <n>', 'show at most this many').argParser(wholeNumber(1)).default(fallback);

export const project = () => new Option('--project <name>', 'only this project, file or heading').argParser(notBlank);

export const yes = () => new Option('--yes', 'do not ask');
