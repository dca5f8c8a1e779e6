import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { applyPatch } from 'diff';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Shelf } from '../../src/sources/files/shelf.ts';
import { expectFailure, jsonOf, runCems, scratchFolder } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { connectMcp } from '../support/servers.ts';
import { markdownFile } from './file-site.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, HALVES, judgeHalves, MERGED, OTHER, WIDE } from './texts.ts';

const TWICE = `# Rules\n\n- ${COPY}\n- ${OTHER}\n- ${COPY}\n`;
const ONCE = `# Rules\n\n- ${COPY}\n- ${OTHER}\n`;

describeSites('a renamed file', [markdownFile], (site) => {
  test("leaves the embedded store after 30 days, but stays on a server, where it may be another host's", async () => {
    site.write(TWICE);
    await site.sweep();
    fs.renameSync(site.path, join(site.directory, 'AGENTS.md'));
    fs.writeFileSync(join(site.directory, 'AGENTS.md'), '- Another text.\n');
    await site.json([...SWEEP, '--source', 'file:AGENTS.md']);
    await site.passDays(31);

    await site.json([...SWEEP, '--source', 'file:AGENTS.md']);

    expect((await site.tablesHolding('holidays')).length > 0).toBe(Boolean(serverUrl));
  });
});

describeSites('files', [markdownFile], (site) => {
  /** The process dies after the journal's commit, and before it touches the file. */
  function dieBeforeWriting() {
    const { finish, promise } = Shelf.prototype;
    let isDead = false;
    const spies = [
      vi.spyOn(Shelf.prototype, 'promise').mockImplementation(function (...given) {
        isDead = true;
        return promise.apply(this, given);
      }),
      vi.spyOn(Shelf.prototype, 'finish').mockImplementation(function (...given) {
        return isDead ? Promise.reject(new Error('killed')) : finish.apply(this, given);
      }),
    ];
    const revive = () => spies.map((spy) => spy.mockRestore());
    onTestFinished(revive);
    return revive;
  }

  test.each([
    ['a clean one', (text) => text],
    ['a byte-order mark', (text) => `\uFEFF${text}`],
    ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['other bullets', (text) => text.replaceAll('- ', '*   ')],
    ['no final newline', (text) => text.trimEnd()],
  ])('cleans a file with %s as its dry run shows, and gives it back', async (_, save) => {
    site.provider.judge = judgeHalves;
    const list = (...texts) => save(`# Rules\n\n${texts.map((text) => `- ${text}\n`).join('')}`);
    const before = list(HALVES[0], COPY, HALVES[1], COPY, OTHER);
    site.write(before);

    const { stdout } = await site.cems([...SWEEP, '--dry-run'], WIDE);
    expect(site.read()).toBe(before);
    const { run_id } = await site.sweep(WIDE);

    expect(site.read()).toBe(list(MERGED, COPY, OTHER));
    expect(stdout).toMatch(/^--- a\/CLAUDE.md\n\+\+\+ b\/CLAUDE.md\n@@/);
    expect(applyPatch(before, stdout.slice(0, stdout.indexOf('\nconsolidation')))).toBe(site.read());
    await site.json(['undo', run_id]);
    expect(site.read()).toBe(before);
  });

  test('puts an item back in its place after the file has been edited around it', async () => {
    site.write(TWICE);
    const { run_id } = await site.sweep();
    const edit = (text) => `Intro.\n\n${text.replace('Rules', 'House rules')}- One more.\n`;
    site.write(edit(site.read()));

    await site.json(['undo', run_id]);

    expect(site.read()).toBe(edit(TWICE));
    expect((await site.json(['list', '--project', 'CLAUDE.md > House rules'])).count).toBe(4);
  });

  test('an undo adds no copy to a file that was put back by hand', async () => {
    site.write(TWICE);
    const { run_id } = await site.sweep();
    site.write(TWICE);

    expectFailure(await site.cems(['undo', run_id]), 3, /back already/);
    expect(site.read()).toBe(TWICE);
  });

  test('an undo says so when the items that it needs are absent', async () => {
    site.write(TWICE);
    const { run_id } = await site.sweep();
    site.write('- Another branch.\n');

    const { code, stderr } = await site.cems(['undo', run_id]);
    expect([code, stderr]).toEqual([3, expect.stringMatching(/no longer in the source/)]);
  });

  test('keeps no word of a heading that was reworded', async () => {
    site.write(TWICE.replace('Rules', 'Walrus rules'));
    const { run_id } = await site.sweep();
    site.write(ONCE);

    expect(JSON.stringify(await site.json(['list', '--retired']))).toMatch(/CLAUDE.md > Rules/);
    expect(await site.tablesHolding('Walrus')).toEqual([]);
    await site.json(['undo', run_id]);
    expect(site.read()).toBe(TWICE);
  });

  test('a dry run over MCP quotes no line beside its changes', async () => {
    site.write(`${TWICE}\nThe walrus keeps the keys.\n`);
    const { tool } = await connectMcp({ env: site.env, store: site.shared.store }, 'stdio');

    const { planned_changes, text } = await tool('maintenance', { job_type: 'consolidation', dry_run: true });

    expect(planned_changes).toBe(1);
    expect(text).not.toContain('walrus');
  });

  test('keeps mode and links, in a folder whose bad files it names and leaves', async () => {
    const at = (name) => join(site.directory, name);
    fs.mkdirSync(at('.cursor/rules'), { recursive: true });
    fs.mkdirSync(at('node_modules'));
    const files = {
      '.cursor/rules/a.mdc': TWICE,
      'AGENTS.md': TWICE,
      'node_modules/x.md': TWICE,
      'locked.md': TWICE,
      'latin.md': Buffer.from(`${TWICE}- caf\xe9\n`, 'latin1'),
      'wide.md': Buffer.from(TWICE, 'utf16le'),
      'torn.md': `<<<<<<< HEAD\n${TWICE}=======\n>>>>>>> main\n`,
    };
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(at(name), text);
    fs.chmodSync(at('AGENTS.md'), 0o640);
    fs.chmodSync(at('locked.md'), 0o444);
    await site.drop();
    fs.symlinkSync('AGENTS.md', site.path);

    const outcome = await site.cems([...SWEEP, '--source', 'file:.']);

    expectFailure(
      outcome,
      3,
      /locked.md is read-only/,
      /latin.md is not UTF-8/,
      /wide.md is not UTF-8/,
      /torn.md has the markers/,
    );
    for (const [name, text] of Object.entries({ ...files, '.cursor/rules/a.mdc': ONCE, 'AGENTS.md': ONCE }))
      expect(fs.readFileSync(at(name)).equals(Buffer.from(text)), name).toBe(true);
    expect([fs.statSync(at('AGENTS.md')).mode & 0o777, fs.readlinkSync(site.path)]).toEqual([0o640, 'AGENTS.md']);
  });

  test('forgets nothing while a file cannot be read, and names the damage', async () => {
    site.write(TWICE);
    const { run_id } = await site.sweep();
    site.write(Buffer.from([0xff, 0xfe]));
    expectFailure(await site.cems(SWEEP), 2, /CLAUDE.md is not UTF-8 text/);
    site.write(ONCE);
    await site.json(['undo', run_id]);
    expect(site.read()).toBe(TWICE);

    fs.writeFileSync(join(site.directory, 'memory.jsonl'), '{"type":"entity"}\n{"type":"ent');
    expectFailure(await site.cems([...SWEEP, '--source', 'file:memory.jsonl']), 2, /memory.jsonl is damaged: line 2/);
  });

  test('names a file that changed meanwhile, and writes nothing to it', async () => {
    site.provider.judge = judgeHalves;
    await site.addAll(HALVES);
    const before = site.read();
    site.provider.intercept = ({ task }) => void (task === 'merge_memories' && site.write(`${before}Prose.\n`));

    expectFailure(await site.cems(SWEEP, WIDE), 3, /CLAUDE.md changed while cems was at work/);

    expect(site.read()).toBe(`${before}Prose.\n`);
  });

  test('mends a kill between the journal and the file, at the next command', async () => {
    site.write(TWICE);
    const revive = dieBeforeWriting();
    const { run_id } = JSON.parse((await site.cems([...SWEEP, '--json'])).stdout);
    revive();
    expect(site.read()).toBe(TWICE);

    await site.json(['status']);
    expect(site.read()).toBe(ONCE);
    await site.json(['undo', run_id]);
    expect(site.read()).toBe(TWICE);
  });

  test('removes the draft that a kill left, at the next command', async () => {
    site.write(ONCE);
    const clean = await site.dump();
    fs.writeFileSync(join(site.directory, `.${basename(site.path)}.cems-draft`), TWICE);

    await site.json(['status']);

    expect(await site.dump()).toEqual(clean);
  });

  test('loses no line if the file is edited after such a kill', async () => {
    site.write(`- ${COPY}\n- ${OTHER}\n`);
    const { run_id } = await site.json(['forget', '--matching', 'kitchen', '--yes']);
    const revive = dieBeforeWriting();
    await site.cems(['undo', run_id]);
    revive();
    site.write(`- First.\n- ${COPY}\n`);

    await site.json(['status']);

    expect(site.read()).toBe(`- First.\n- ${COPY}\n- ${OTHER}\n`);
  });

  test('lets a newer rule replace an older one only if git dates them', async () => {
    const git = (days, ...args) => {
      const date = new Date(Date.now() - days * 86_400_000).toISOString();
      const env = { PATH: process.env.PATH, HOME: site.directory, GIT_AUTHOR_DATE: date };
      execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.org', ...args], {
        cwd: site.directory,
        env,
        stdio: 'ignore',
      });
    };
    const [two, three] = [2, 3].map((count) => `- Ada keeps ${count} llamas at the farm.\n`);
    const all = () => site.json(['maintenance', '--job', 'all'], { PATH: process.env.PATH });
    site.write(three + two);
    expect((await all()).results.reconcile).toMatchObject({ facts_superseded: 0, open_undated: 1 });
    await site.json(['detach', '--yes']);

    git(0, 'init');
    for (const [days, text] of [
      [50, two],
      [5, three + two],
    ]) {
      site.write(text);
      git(days, 'add', 'CLAUDE.md');
      git(days, 'commit', '-m', 'Rules');
    }
    await all();

    expect(site.read()).toMatch(
      /^- Ada keeps 3 llamas at the farm.\n {2}Earlier \(.*\): Ada keeps 2 llamas at the farm.\n$/,
    );
  });
});

test('with nothing set up, a file is audited without a store, and then cleaned in a new one, apart from its memories', async () => {
  const cwd = scratchFolder();
  fs.writeFileSync(join(cwd, 'MEMORY.md'), TWICE);
  const cems = (...args) => runCems([...args, '--json'], { cwd, env: { CEMS_DATA_DIR: join(cwd, 'store') } });

  expectFailure(await cems(...SWEEP, '--source', 'file:MEMORI.md'), 2, /no file or folder .*MEMORI.md/);
  expect(jsonOf(await cems('audit', '--source', 'file:MEMORY.md')).copies).toBe(1);
  expect(fs.existsSync(join(cwd, 'store'))).toBe(false);

  const { notes } = jsonOf(await cems('maintenance', '--job', 'consolidation', '--source', 'file:MEMORY.md'));

  expect(fs.readFileSync(join(cwd, 'MEMORY.md'), 'utf8')).toBe(ONCE);
  expect(notes.join()).toContain('CEMS_EMBEDDING_MODEL=local');
  expect(jsonOf(await cems('list')).count).toBe(0);
});
