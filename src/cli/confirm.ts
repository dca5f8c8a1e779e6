import { createInterface } from 'node:readline/promises';
import { UsageError } from '../errors.ts';
import { wrap } from './render/layout.ts';

/** `what` says what the command would do, as in "destroy 3 memories, for good". Without a terminal, only `--yes` agrees. */
export async function confirm(what: string, signal: AbortSignal, shown?: string): Promise<boolean> {
  if (shown) process.stderr.write(`${shown}\n`);
  if (!process.stdin.isTTY) throw new UsageError(`This would ${what}. Pass --yes to go ahead.`);
  process.stderr.write(`${wrap(`This will ${what}.`)}\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Go ahead? [y/N] ', { signal }).catch(() => 'no');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
