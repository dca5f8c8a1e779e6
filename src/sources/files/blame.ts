import { type ExecFileException, execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const BLAME = ['-c', 'core.fsmonitor=false', 'blame', '--incremental', '-w', '-M', '--no-textconv', '--'];
const TIMEOUT_SECONDS = 60;
/** What git prints for an untracked file, a repository without commits, and a directory outside any repository. */
const UNTRACKED_FILE = /no such path|no such ref: HEAD|not a git repository \(or any/;

export interface Blame {
  /** Epoch milliseconds by line index. Empty if git does not track the file, or failed. */
  lineTimes: number[];
  /** Why git failed on a file inside a repository. */
  failure?: string;
}

/**
 * Returns a function that reads when each line of a file was written. An uncommitted line has the file's modification
 * time. After a timeout, that function skips the other files of the repository.
 */
export function createBlameReader(): (path: string) => Promise<Blame> {
  const timeouts = new Map<string, Blame>();
  return async (path) => {
    const repository = findRepository(dirname(path));
    if (!repository) return { lineTimes: [] };
    try {
      return timeouts.get(repository) ?? { lineTimes: parseLineTimes(await runBlame(path), path) };
    } catch (error) {
      const blame = { lineTimes: [], failure: describeFailure(error as ExecFileException, repository) };
      if ((error as ExecFileException).killed) timeouts.set(repository, blame);
      return blame;
    }
  };
}

async function runBlame(path: string): Promise<string> {
  const { stdout } = await promisify(execFile)('git', [...BLAME, basename(path)], {
    cwd: dirname(path),
    env: { ...process.env, LC_ALL: 'C' },
    maxBuffer: 2 ** 28,
    timeout: TIMEOUT_SECONDS * 1000,
  });
  return stdout;
}

function findRepository(directory: string): string | undefined {
  if (existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : findRepository(dirname(directory));
}

/** Returns `undefined` if the file is merely untracked. */
function describeFailure(error: ExecFileException, repository: string): string | undefined {
  const { code, killed, signal } = error;
  const stderr = String(error.stderr ?? '');
  if (UNTRACKED_FILE.test(stderr)) return undefined;
  if (code === 'ENOENT') return 'git was not found; install it, or add it to PATH';
  if (killed) return `git blame timed out after ${TIMEOUT_SECONDS} seconds in ${repository}`;
  if (stderr.includes('dubious ownership'))
    return `git refuses ${repository}, which another user owns; run cems as that user, or add it to git's safe.directory`;
  const firstLine = stderr.trim().split('\n')[0]!.slice(0, 200);
  return `git blame failed in ${repository} (${firstLine || (signal ?? code)})`;
}

function parseLineTimes(output: string, path: string): number[] {
  const [commitTimes, lineTimes] = [new Map<string, number>(), [] as number[]];
  for (const [, commit, firstLine, lineCount, headers] of output.matchAll(
    /^([\da-f]{40,64}) \d+ (\d+) (\d+)\n(.*?)^filename /gms,
  )) {
    const seconds = /^author-time (\d+)/m.exec(headers!)?.[1];
    const isUncommitted = /^0+$/.test(commit!);
    if (seconds) commitTimes.set(commit!, isUncommitted ? Math.floor(statSync(path).mtimeMs) : Number(seconds) * 1000);
    for (let offset = 0; offset < Number(lineCount); offset++)
      lineTimes[Number(firstLine) - 1 + offset] = commitTimes.get(commit!)!;
  }
  return lineTimes;
}
