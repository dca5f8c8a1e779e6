import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { CEMS } from './rig.ts';

const STARTS = 15;

/** Median seconds of a bare node and of a command. They take turns, since a machine's pace drifts by more than either. */
export async function timeBesideBareNode(command: string, env: Record<string, string> = {}) {
  async function secondsOf(...args: string[]) {
    const started = performance.now();
    await promisify(execFile)(process.execPath, args, { env, cwd: env.HOME });
    return (performance.now() - started) / 1000;
  }
  const [bare, own] = [[], []];
  while (own.length < STARTS) {
    bare.push(await secondsOf('-e', '0'));
    own.push(await secondsOf(CEMS, command));
  }
  return [bare, own].map((times) => times.sort((a, b) => a - b)[STARTS >> 1]);
}
