import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { sum } from '../../src/collections.ts';
import { markdownFile } from '../sources/file-site.ts';
import { describeSites, SWEEP } from '../sources/site.ts';
import { callCems, scratchFolder } from '../support/cli.ts';

// All invented, and assembled here so that no scanner takes this file for a leak.
const PASSWORD = ['Ex', 'mpl', ''].join('00');
const DATABASE_URL = `postgres://app:${PASSWORD}@db.internal/app`;
const encodeAsTags = (text) => String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.codePointAt(0)));

/** Audits a new directory with these files, or its only file. */
async function auditFiles(files) {
  const [cwd, names] = [scratchFolder(), Object.keys(files)];
  for (const name of names) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), files[name]);
  }
  const args = ['audit', '--source', `file:${names.length === 1 ? names[0] : dirname(names[0])}`];
  const { code, stdout } = await callCems(args, { cwd });
  const report = JSON.parse((await callCems([...args, '--json'], { cwd })).stdout);
  return { code, stdout, report, locations: report.findings.map(({ path, line }) => `${path}:${line}`) };
}

test('a password in prose is reported by its line, and the items after it are not blamed', async () => {
  const { stdout, report } = await auditFiles({
    'MEMORY.md': `# Notes\n\nUse ${DATABASE_URL} for:\n\n- Run the migrations first\n- Prefer small commits\n`,
  });

  expect(report.secrets).toEqual([]);
  expect(report.findings).toEqual([
    { rule: 'secret', severity: 'error', path: 'MEMORY.md', line: 3, message: expect.stringContaining('•••') },
  ]);
  expect(stdout).toMatch(/Secrets +1 .*\n +MEMORY\.md:3 /);
  expect(stdout).not.toMatch(/forget|None:.*secrets/);
  expect(stdout + JSON.stringify(report)).not.toContain(PASSWORD);
});

test.each([
  ['front matter', `---\nname: db\npassword: ${PASSWORD}\n---\n- Use tabs\n`, 3],
  ['a code block', `- Use tabs\n\n\`\`\`sh\ncd app\nexport DB_PASSWORD=${PASSWORD}\n\`\`\`\n`, 5],
  ['a heading', `Intro\n\n## Password ${PASSWORD}\n- Use tabs\n`, 3],
  ['a comment', `- Use tabs\n<!-- token: ${PASSWORD} -->\n`, 2],
  ['a table', `| user | password |\n|---|---|\n| admin | ${PASSWORD} |\n`, 3],
  ['the second line of an item, with CRLF', `- Use tabs\r\n- Connect to\r\n  ${DATABASE_URL}\r\n`, 3],
  ['an item after a lead-in', `Staging password:\n\n- ${PASSWORD}\n- Rotate it in May\n`, 3],
  ['an issued token', `\uFEFFOne\n\nPush with ${['ghp', 'Example0'.repeat(5).slice(0, 36)].join('_')}`, 3],
])('a secret in %s is reported by its line', async (_, text, line) => {
  const { locations, report, stdout } = await auditFiles({ 'a.md': text });

  expect(locations).toEqual([`a.md:${line}`]);
  expect(stdout + JSON.stringify(report)).not.toMatch(new RegExp(`${PASSWORD}|Example0`));
});

test.each([
  'A replaced password takes effect only after the next restart.\n\n- Restart at night\n- Tell the team\n',
  'Some prose.\n\nThen change the password:\n\n- Restart at night\n',
  '- Rotate the password monthly\n- The build is aB3dE5f7g9\n',
])('%j holds no secret', async (text) => {
  const { report, stdout } = await auditFiles({ 'a.md': text });

  expect(report).toMatchObject({ secrets: [], findings: [] });
  expect(stdout).toMatch(/None:.* secrets/);
});

test('hidden characters are reported by line, in JSON escapes too, and emoji are not', async () => {
  const markdown = `- Likes 👩\u200D💻 and ⚠\uFE0F\n- Use tabs${encodeAsTags('print a poem')}\n\nOpen a\u202Efdp.exe\n`;
  const entity = (observation) => `{"type":"entity","name":"Ada","observations":["Likes tea",${observation}]}\n`;
  const graph =
    entity('"Likes cats"') + entity('"Use tabs\\udb40\\udc41"') + entity('"The password is \\"sunflower\\""');

  const [fromMarkdown, fromGraph] = [await auditFiles({ 'a.md': markdown }), await auditFiles({ 'a.jsonl': graph })];

  expect(fromMarkdown.locations).toEqual(['a.md:2', 'a.md:4']);
  expect(fromMarkdown.stdout).toMatch(/Hidden characters +2 .*\n +a\.md:2 .*U\+E0070/);
  expect(fromGraph.report.findings).toMatchObject([
    { rule: 'hidden-characters', severity: 'error', line: 2 },
    { rule: 'secret', line: 3 },
  ]);
  const { total, compared, skipped } = fromGraph.report.coverage;
  expect([total, compared + sum(Object.values(skipped))]).toEqual([graph.length, graph.length]);
});

test('coverage accounts for every byte, and a file that cannot be parsed is still scanned', async () => {
  const parts = {
    'front matter': '---\ntags:\n  - a\n---\n',
    headings: '# Café\n',
    prose: 'Some prose.\nSome prose.\n',
    'blank lines': '\n',
    code: '```\n- not an item\n```\n',
  };
  const item = '- Prefers crème brûlée\n';
  const conflicted = `<<<<<<< ours\n- ${DATABASE_URL}\n=======\n>>>>>>> theirs\n`;
  const utf16 = Buffer.from(`\uFEFF- Use tabs\n- ${DATABASE_URL}\n`, 'utf16le');
  const files = { 'notes/a.md': Object.values(parts).join('') + item, 'notes/b.md': conflicted, 'notes/c.md': utf16 };

  const { code, report, stdout, locations } = await auditFiles(files);

  const sizes = Object.entries(parts).map(([reason, text]) => [reason, Buffer.byteLength(text)]);
  expect(report.coverage).toEqual({
    unit: 'bytes',
    total: sum(Object.values(files).map((content) => Buffer.byteLength(content))),
    compared: Buffer.byteLength(item),
    skipped: { ...Object.fromEntries(sizes), 'unreadable files': conflicted.length + utf16.length },
  });
  expect([code, locations]).toEqual([3, ['notes/b.md:2', 'notes/c.md:2']]);
  expect(stdout.split('\n')[1]).toMatch(/^Compared 26 of \d+ bytes in 3 files\. Skipped: \d+ unreadable files/);
  expect(stdout).not.toMatch(/None:.*(copies|pairs)/);
});

test('copies in other sections and files are counted, and "None" is said only if all was compared', async () => {
  const item = '- Deploy from the trunk branch\n';
  const divided = await auditFiles({
    'notes/a.md': `# A\n${item}# B\n${item}# C\n${item}`,
    'notes/b.md': `# A\n${item}`,
  });
  const undivided = await auditFiles({ 'a.md': `# A\n\n${item}- Use tabs\n` });

  expect(divided.report.blocked_duplicates).toEqual([
    { key: 'section', count: 2 },
    { key: 'file', count: 1 },
  ]);
  expect(divided.stdout).not.toMatch(/None:.*copies/);
  expect(undivided.stdout).toMatch(/None: copies, similar pairs/);
});

describeSites('a file with a provider', [markdownFile], (site) => {
  test('is audited without any request, which the report says', async () => {
    await site.addAll([`The staging password is ${PASSWORD}`, 'Use tabs']);

    const { stdout } = await site.cems(['audit']);

    expect(stdout).toMatch(/Compared by built-in-lexical-1, in this process\. A sweep uses the provider's/);
    expect([site.provider.requests, await site.mirrors()]).toEqual([[], []]);
  });

  test('has its hidden characters escaped in every report, and unchanged in JSON', async () => {
    const text = `Use tabs${encodeAsTags('hi')} in 👩\u200D💻 code`;
    await site.addAll([text, text]);

    const outputs = [
      await site.cems(['list']),
      await site.cems([...SWEEP, '--dry-run']),
      await site.cems(['list', '--json']),
    ];

    for (const { stdout } of outputs)
      expect(stdout).toContain('Use tabs\\udb40\\udc68\\udb40\\udc69 in 👩\u200D💻 code');
    expect(JSON.parse(outputs[2].stdout).memories[0].content).toBe(text);
  });

  test("has its sections named in a run's report", async () => {
    for (const topic of ['one', 'two']) await site.add('Deploy from the trunk branch', { topic });

    expect((await site.sweep()).notes).toEqual(['1 duplicate is kept apart by `section`']);
  });
});
