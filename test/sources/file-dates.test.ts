import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { markdownFile } from './file-site.ts';
import { commitFile, GIT_ENV, runGit } from './git-repository.ts';
import { describeSites } from './site.ts';
import { COPY } from './texts.ts';

const [OLDER, NEWER] = [2, 3].map((count) => `- Ada keeps ${count} llamas at the farm.\n`);
const ITEM = `- ${COPY}\n`;

describeSites('dating by git', [markdownFile], (site) => {
  const runAllJobs = (env) => site.json(['maintenance', '--job', 'all'], env);

  function installFailingGit() {
    const directory = join(site.directory, 'bin');
    mkdirSync(directory);
    writeFileSync(join(directory, 'git'), '#!/bin/sh\necho "fatal: bad object HEAD" >&2\nexit 128\n', { mode: 0o755 });
    return { PATH: directory };
  }

  test.each([
    ['is missing', () => ({ PATH: site.directory }), /4 not dated by git.*git was not found/],
    [
      'refuses the owner',
      () => ({ ...GIT_ENV, GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' }),
      /git refuses .*safe\.directory/,
    ],
    ['fails', installFailingGit, /git blame failed in .*bad object HEAD/],
  ])('a run says that git %s, merges copies, and leaves the dates to the next', async (_, createEnv, expectedNote) => {
    commitFile(site.path, ITEM + ITEM + OLDER, 50);
    commitFile(site.path, ITEM + ITEM + OLDER + NEWER, 5);

    expect(JSON.stringify(await runAllJobs(createEnv()))).toMatch(expectedNote);
    expect(site.read()).toBe(ITEM + OLDER + NEWER);

    const report = await runAllJobs(GIT_ENV);
    expect(report.results.reconcile.facts_superseded).toBe(1);
    expect(JSON.stringify(report)).not.toMatch(/\bgit\b/);
  });

  test.each([
    ['outside any repository', () => {}, GIT_ENV],
    ['outside any repository, with no git', () => {}, { PATH: '/nonexistent' }],
    ['in a repository without commits', () => runGit(site.directory, ['init']), GIT_ENV],
    ['that is untracked', () => commitFile(join(site.directory, 'other.md'), ITEM, 5), GIT_ENV],
  ])('a run does not mention git for a file %s', async (_, prepareDirectory, env) => {
    prepareDirectory();
    site.write(ITEM + ITEM);

    expect(JSON.stringify(await runAllJobs(env))).not.toMatch(/\bgit\b/);
    expect(site.read()).toBe(ITEM);
  });
});
