import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';

/** The environment in which a command finds git. */
export const GIT_ENV = { PATH: process.env.PATH };

export function runGit(directory, args, env = {}) {
  execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.org', ...args], {
    cwd: directory,
    env: { ...GIT_ENV, HOME: directory, ...env },
    stdio: 'ignore',
  });
}

/** Writes `text` to `path` and commits it `ageDays` ago, in a repository in the file's directory. */
export function commitFile(path, text, ageDays) {
  const directory = dirname(path);
  writeFileSync(path, text);
  runGit(directory, ['init']);
  runGit(directory, ['add', basename(path)]);
  const date = new Date(Date.now() - ageDays * 86_400_000).toISOString();
  runGit(directory, ['commit', '-m', 'Update'], { GIT_AUTHOR_DATE: date });
}
