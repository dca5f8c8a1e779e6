import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectFailure, runCems, scratchFolder } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { range } from '../support/notes.ts';
import { markdownFile } from './file-site.ts';
import { commitFile, GIT_ENV } from './git-repository.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, HALVES, judgeHalves, MERGED, OTHER, WIDE } from './texts.ts';

const PINNED = 'Always lock *the* side door before leaving.';
const DISPUTED = ['The parcel depot in the north has 2 bays.', 'The parcel depot in the north has 3 bays.'];
const toList = (texts) => texts.map((text) => `- ${text}\n`).join('');
const ORIGINAL = `# Office\n\n${toList([COPY, OTHER, COPY, PINNED, PINNED])}\n# Billing\n\n${toList([...HALVES, ...DISPUTED])}`;

describeSites('items that leave a file', [markdownFile], (site) => {
  const findMemories = async (text) => (await site.json(['list'])).memories.filter(({ content }) => content === text);
  const getDirectory = () => join(site.directory, 'rules');
  const getPath = (name = 'office.md') => join(getDirectory(), name);

  /** Pins both copies of one item, merges the other duplicates, and dismisses a conflict. */
  async function cleanDirectory() {
    fs.mkdirSync(getDirectory());
    fs.writeFileSync(getPath(), ORIGINAL);
    site.env.CEMS_SOURCE = `file:${getDirectory()}`;
    site.provider.judge = judgeHalves;
    await site.json(['pin', ...(await findMemories(PINNED)).map(({ id }) => id)]);
    const { run_id, results } = await site.sweep(WIDE);
    expect(results).toMatchObject({ duplicates_merged: 2, conflicts_found: 1 });
    await site.json(['resolve', '--all', 'dismiss', '--yes']);
    return { runId: run_id, cleaned: fs.readFileSync(getPath(), 'utf8') };
  }

  async function expectPinsAndDismissalHold(path = getPath()) {
    const before = fs.readFileSync(path, 'utf8');
    const { results } = await site.sweep(WIDE);
    expect(results).toMatchObject({ duplicates_merged: 0, conflicts_found: 0 });
    expect((await site.json(['conflicts', '--status', 'dismissed'])).count).toBe(1);
    expect(fs.readFileSync(path, 'utf8')).toBe(before);
  }

  test('a run that repeats an earlier one after a revert can be undone', async () => {
    const original = toList([...HALVES, ...DISPUTED]);
    commitFile(site.path, toList([...HALVES, DISPUTED[0]]), 60);
    commitFile(site.path, original, 30);
    site.provider.judge = judgeHalves;
    async function revertAndRunJobs() {
      site.write(original);
      const command = ['maintenance', '--job', 'all', '--full-sweep', '--json'];
      const { stdout } = await site.cems(command, { ...WIDE, ...GIT_ENV });
      expect(site.read()).toMatch(/Earlier/);
      return JSON.parse(stdout).run_id;
    }
    await revertAndRunJobs();

    await site.json(['undo', await revertAndRunJobs()], GIT_ENV);

    expect(site.read()).toBe(original);
  });

  const ABSENCES = [
    ['an unrelated branch', () => fs.writeFileSync(getPath(), '# Garden\n\n- Water the tomatoes every evening.\n')],
    ['the branch from before the run', () => fs.writeFileSync(getPath(), ORIGINAL)],
    ['a zero-byte file', () => fs.writeFileSync(getPath(), '')],
    ['an empty mount point', () => fs.rmSync(getPath())],
    ['a missing directory', () => fs.rmSync(getDirectory(), { recursive: true })],
    ['a rename', () => fs.renameSync(getPath(), getPath('renamed.md'))],
  ];

  function restoreDirectory(text) {
    fs.rmSync(getDirectory(), { recursive: true, force: true });
    fs.mkdirSync(getDirectory());
    fs.writeFileSync(getPath(), text);
  }

  test.each(ABSENCES)('undo, pins and dismissals survive read-only commands on %s', async (_, makeAbsent) => {
    const { runId, cleaned } = await cleanDirectory();

    makeAbsent();
    for (const command of [['status'], ['list'], [...SWEEP, '--dry-run'], ['doctor']]) await site.cems(command, WIDE);
    restoreDirectory(cleaned);

    await expectPinsAndDismissalHold();
    await site.json(['undo', runId]);
    expect(fs.readFileSync(getPath(), 'utf8')).toBe(ORIGINAL);
  });

  test('the 30 days of absence must be continuous', async () => {
    const { runId, cleaned } = await cleanDirectory();

    for (const _ of range(2)) {
      fs.writeFileSync(getPath(), '');
      expectFailure(await site.cems(SWEEP), 3, /30 days.*cems purge/);
      await site.passDays(29);
      await site.sweep();
      restoreDirectory(cleaned);
      await site.json(['status']);
    }

    await site.json(['undo', runId]);
    expect(fs.readFileSync(getPath(), 'utf8')).toBe(ORIGINAL);
  });

  test('history follows a file to its new name, and a pin an item to another file', async () => {
    const { runId } = await cleanDirectory();
    fs.renameSync(getPath(), getPath('renamed.md'));

    await expectPinsAndDismissalHold(getPath('renamed.md'));
    await site.json(['undo', runId]);
    expect(fs.readFileSync(getPath('renamed.md'), 'utf8')).toBe(ORIGINAL);

    fs.writeFileSync(getPath('renamed.md'), ORIGINAL.replace(toList([PINNED, PINNED]), ''));
    fs.writeFileSync(getPath(), toList([PINNED, PINNED]));
    expect((await findMemories(PINNED)).map(({ tags }) => tags.includes('pinned'))).toEqual([true, true]);
  });

  test.skipIf(serverUrl)('history follows a source that is renamed within its directory', async () => {
    site.write(toList([COPY, COPY, PINNED, PINNED]));
    await site.json(['pin', ...(await findMemories(PINNED)).map(({ id }) => id)]);
    const { run_id } = await site.sweep();
    const renamedPath = join(site.directory, 'AGENTS.md');
    fs.renameSync(site.path, renamedPath);
    const env = { CEMS_SOURCE: `file:${renamedPath}` };

    expect((await site.sweep(env)).results.duplicates_merged).toBe(0);
    await site.json(['undo', run_id], env);
    expect(fs.readFileSync(renamedPath, 'utf8')).toBe(toList([COPY, COPY, PINNED, PINNED]));

    site.write(toList([OTHER]));
    expect((await site.json(['list'])).count).toBe(1);
    expect((await site.json(['list'], env)).count).toBe(4);
  });

  test('a formatter erases nothing, and the run can still be undone', async () => {
    const { runId, cleaned } = await cleanDirectory();
    const format = (text) =>
      text
        .replaceAll('*the*', '_the_')
        .replaceAll('- ', '* ')
        .replace('nightly', '**nightly**')
        .replace('2 bays.', '2 bays');
    fs.writeFileSync(getPath(), format(cleaned));

    await expectPinsAndDismissalHold();
    await site.passDays(31);
    await site.sweep(WIDE);
    await site.json(['purge', '--older-than', '90', '--yes']);

    expect((await site.json(['undo', runId])).skipped).toEqual([]);
    expect(fs.readFileSync(getPath(), 'utf8').match(/zeppelin|walrus|holidays/g)).toHaveLength(4);
  });

  test.each([
    ['edited keeps', 'Invoices are exported every night.', true],
    ['deleted loses', undefined, false],
  ])('a survivor that is %s its sources after 30 days', async (_, newText, isKept) => {
    const { cleaned } = await cleanDirectory();
    fs.writeFileSync(getPath(), cleaned.replace(toList([MERGED]), newText ? toList([newText]) : ''));
    await site.sweep(WIDE);
    await site.passDays(29);
    await site.sweep(WIDE);
    expect(await site.tablesHolding('zeppelin')).not.toEqual([]);

    await site.passDays(2);
    await site.sweep(WIDE);
    await site.json(['purge', '--older-than', '90', '--yes']);

    expect(await site.tablesHolding('zeppelin')).toEqual([]);
    const retiredTexts = (await site.json(['list', '--retired'])).memories.map(({ content }) => content);
    expect(retiredTexts.sort()).toEqual(isKept ? [HALVES[1], COPY] : [COPY]);
  });

  test('a pin stays with the remaining one of two equal items', async () => {
    site.write(toList([COPY, COPY, OTHER]));
    await site.json(['status']);
    site.write(toList([COPY, OTHER]));
    await site.json(['pin', (await findMemories(COPY))[0].id]);

    site.write(toList([OTHER, COPY, MERGED]));

    expect((await findMemories(COPY))[0].tags).toContain('pinned');
  });

  test('forget --matching names a paragraph that holds the text, and exits 3', async () => {
    site.write(`# People\n\nQuillon has the spare key.\n\n${toList(['Ada sees Quillon on Fridays.', OTHER])}`);

    expectFailure(await site.cems(['forget', '--matching', 'Quillon', '--hard', '--yes']), 3, /CLAUDE\.md:3\./);
    expect(await site.texts()).toEqual([OTHER]);
  });

  test('two first runs at once both succeed', async () => {
    site.write(toList([COPY, COPY, OTHER]));
    await site.shared.store.close();

    const results = await Promise.all(range(3).map(() => runCems(SWEEP, { env: site.env })));

    expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(range(3).map(() => [0, '']));
    expect(await site.texts()).toEqual([OTHER, COPY]);
  });
});

test('doctor creates no store for a file', async () => {
  const directory = scratchFolder();
  fs.writeFileSync(join(directory, 'CLAUDE.md'), toList([COPY]));
  const env = { CEMS_DATA_DIR: join(directory, 'store'), CEMS_SOURCE: 'file:CLAUDE.md' };

  const { code, stdout } = await runCems(['doctor'], { cwd: directory, env });

  expect([code, stdout, fs.existsSync(env.CEMS_DATA_DIR)]).toEqual([
    0,
    expect.stringMatching(/1 item, and no mirror/),
    false,
  ]);
});
