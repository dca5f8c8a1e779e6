import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { markdownFile } from './file-site.ts';
import { commitFile, GIT_ENV } from './git-repository.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, OTHER } from './texts.ts';

const COMPARE_ALL = { CEMS_DEDUP_LLM_THRESHOLD: '0.3' };
const createList = (...texts) => texts.map((text) => `- ${text}\n`).join('');
const ITEM = createList(COPY);
const DOSE = 'Took the 20 mg tablet with breakfast';

const SEPARATE_SECTIONS = {
  'repeated headings': '## Incident\n### Fix\n- Restarted nginx\n\n## Incident\n### Fix\n- Restarted nginx\n',
  'a heading that returns': `# A\n${ITEM}# B\n- ${OTHER}\n# A\n${ITEM}`,
  'setext headings': `Fix\n---\n${ITEM}\nFix\n---\n${ITEM}`,
  'headings of two levels': `### Fix\n${ITEM}## Fix\n${ITEM}`,
  'headings that differ in spaces': `## The fix\n${ITEM}## The  fix\n${ITEM}`,
  'empty headings': `##\n${ITEM}##\n${ITEM}`,
  'a heading that spells a path': `# A\n## B\n${ITEM}# A > B\n${ITEM}`,
  'a lead-in and a heading': `# A\nFix\n${ITEM}## Fix\n${ITEM}`,
  'repeated lead-ins': `Steps:\n${ITEM}\nSteps:\n${ITEM}\nSteps:\n${ITEM}`,
  'lead-ins under repeated headings': `## A\nSteps:\n${ITEM}## A\nSteps:\n${ITEM}`,
  '§ entries': 'Coast\n- Passport\n§\nHills\n- Passport\n',
  '§ entries without titles': `${ITEM}§\n${ITEM}§\n${ITEM}`,
  '§ entries with CRLF': `Trip\n${ITEM}§ \nTrip\n${ITEM}`.replaceAll('\n', '\r\n'),
};

const INTENTIONAL_REPEATS = {
  steps: createList('Run the tests', 'Bump the version', 'Run the tests'),
  'long steps under a title': `## Release steps\n${createList(COPY, OTHER, COPY)}`,
  'reworded steps': createList('Run the tests', 'Run the linter', 'Run all tests'),
  'a step that a longer one covers': createList(
    'Run the tests',
    'Bump it',
    'Run the tests before the release is tagged',
  ),
  'steps with checkboxes': createList('[ ] Run the unit tests', '[ ] Bump it', '[ ] Run the unit tests'),
  'steps that only a copy separates': createList(COPY, 'Restart nginx', COPY, 'Restart nginx'),
  'doses under a date': `## 2026-03-01\n${createList('Took 20 mg', 'Took 20 mg')}`,
  'doses under a written date': `## Monday, 2 March\n### Morning\n${createList(DOSE, DOSE)}`,
  'doses after a date': `**March 2, 2026**\n${createList(DOSE, DOSE)}`,
  'doses in a titled log': `# Medication log\n${createList(DOSE, DOSE)}`,
  'doses between dates': createList('2026-03-01', DOSE, '2026-03-02', DOSE),
  'doses with timestamps': createList(
    `[08:00] ${DOSE}`,
    `[08:00] ${DOSE}`,
    `2026-03-01: ${DOSE}`,
    `2026-03-01: ${DOSE}`,
  ),
  'results of tasks': createList('Task: backup', 'Result: success', 'Task: deploy', 'Result: success'),
  'long fields': createList(
    'Backed up everything',
    '**Owner**: the platform team in the Dublin office',
    'Shipped it',
    '**Owner**: the platform team in the Dublin office',
  ),
  'reworded fields': createList(
    'Job: backup',
    'Summary: finished without any errors at all',
    'Job: deploy',
    'Summary: finished without any errors',
  ),
};

const DUPLICATES = {
  'in the second of two equal sections': [`## A\n${ITEM}## A\n${ITEM}${ITEM}`, `## A\n${ITEM}## A\n${ITEM}`],
  'at the end of a § entry': [`Coast\n${ITEM}${ITEM}§\nHills\n${ITEM}`, `Coast\n${ITEM}§\nHills\n${ITEM}`],
  'that are short and adjacent': [createList('Use tabs', 'Use tabs', 'Use tabs.'), createList('Use tabs')],
  'within a repeated step': [createList('Test', 'Test', 'Bump', 'Test'), createList('Test', 'Bump', 'Test')],
  'around repeated steps': [createList(COPY, 'Test', 'Bump', 'Test', COPY), createList(COPY, 'Test', 'Bump', 'Test')],
  'of five words': [
    createList('Always run the unit tests', OTHER, 'Always run the unit tests'),
    createList('Always run the unit tests', OTHER),
  ],
  'with a label': [createList(`Note: ${COPY}`, OTHER, `Note: ${COPY}`), createList(`Note: ${COPY}`, OTHER)],
  'under a revision date': [`# Rules (updated 2026-03-01)\n${ITEM}${ITEM}`, `# Rules (updated 2026-03-01)\n${ITEM}`],
  'beside a log': [`## Log\n${ITEM}${ITEM}## Logging\n${ITEM}${ITEM}`, `## Log\n${ITEM}${ITEM}## Logging\n${ITEM}`],
};

describeSites('repeats in a file', [markdownFile], (site) => {
  const runAllJobs = () => site.json(['maintenance', '--job', 'all'], { ...COMPARE_ALL, ...GIT_ENV });

  test.each(Object.entries({ ...SEPARATE_SECTIONS, ...INTENTIONAL_REPEATS }))('keeps %s', async (_, text) => {
    site.provider.judge = (a, b) =>
      a.split(' ')[0] === b.split(' ')[0] && !/linter|Job/.test(a + b) ? 'duplicate' : 'distinct';
    site.write(text);

    await site.sweep(COMPARE_ALL);
    await site.sweep(COMPARE_ALL);

    expect(site.read()).toBe(text);
  });

  test('audit counts the repeats that their position keeps apart', async () => {
    site.write(Object.values(INTENTIONAL_REPEATS).slice(0, 2).join('\n'));

    expect((await site.json(['audit'])).blocked_duplicates).toEqual([{ key: 'position', count: 2 }]);
  });

  test.each(Object.entries(DUPLICATES))('merges duplicates %s, and restores them', async (_, [original, expected]) => {
    site.write(original);

    const { run_id } = await site.sweep();
    expect(site.read()).toBe(expected);

    await site.json(['undo', run_id]);
    expect(site.read()).toBe(original);
  });

  test('merges adjacent short items that a model judges duplicates', async () => {
    site.provider.judge = () => 'duplicate';
    site.write(createList('Run the tests', 'Run the tests nightly'));

    await site.sweep(COMPARE_ALL);

    expect(site.read()).toBe(createList('Run the tests nightly'));
  });

  test('notices that a step was inserted between two copies', async () => {
    site.write(createList('Test', 'Test'));
    await site.json(['status']);
    site.write(createList('Test', 'Bump', 'Test'));

    await site.sweep();

    expect(site.read()).toBe(createList('Test', 'Bump', 'Test'));
  });

  test('names each repeated section in its project', async () => {
    site.write(SEPARATE_SECTIONS['repeated headings']);

    const { count } = await site.json(['list', '--project', 'CLAUDE.md > Incident > Fix (section 2)']);

    expect(count).toBe(1);
  });

  test.each(['memory/2026-03-01.md', 'journal/march.md', 'CHANGELOG.md'])('keeps repeats in %s', async (name) => {
    const path = join(site.directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, ITEM + ITEM);
    site.write(ITEM + ITEM);

    await site.json([...SWEEP, '--source', 'file:.']);

    expect([readFileSync(path, 'utf8'), site.read()]).toEqual([ITEM + ITEM, ITEM]);
  });

  test("keeps repeated events among an MCP entity's observations", async () => {
    const path = join(site.directory, 'memory.jsonl');
    const serialize = (...observations) => JSON.stringify({ type: 'entity', name: 'Ada', observations });
    const event = `2026-03-01: ${DOSE}`;
    writeFileSync(path, serialize(event, event, COPY, OTHER, COPY));

    await site.json([...SWEEP, '--source', 'file:memory.jsonl']);

    expect(readFileSync(path, 'utf8')).toBe(serialize(event, event, COPY, OTHER));
  });

  const [OLD_COUNT, NEW_COUNT] = [2, 3].map((count) => `Ada keeps ${count} llamas at the farm`);

  test.each([
    ['a log with leading dates', `- 2026-01-05: ${OLD_COUNT}\n`, `- 2026-02-05: ${NEW_COUNT}\n`, 0],
    ['a log with trailing dates', `- ${OLD_COUNT} (2026-01-05)\n`, `- ${NEW_COUNT} (2026-02-05)\n`, 0],
    ['a log under a date', `## January 2026\n- ${OLD_COUNT}\n`, `- ${NEW_COUNT}\n`, 0],
    ['records', `- Visit: first\n- Result: ${OLD_COUNT}\n`, `- Visit: second\n- Result: ${NEW_COUNT}\n`, 0],
    ['a list of facts', `- ${OLD_COUNT}\n`, `- ${NEW_COUNT}\n`, 1],
    ['a list of short facts', `- Ada keeps 2 llamas\n- ${OTHER}\n`, '- Ada keeps 3 llamas\n', 1],
    ['a profile', `- Farm: ${OLD_COUNT}\n- Shell: zsh\n`, `- Farm: ${NEW_COUNT}\n`, 1],
  ])('supersedes a reading only outside logs and records: %s', async (_, older, newer, expectedCount) => {
    site.provider.judge = (a, b) => (/llamas/.test(a) && /llamas/.test(b) ? 'conflicting' : 'distinct');
    commitFile(site.path, older, 50);
    commitFile(site.path, older + newer, 5);

    const { results } = await runAllJobs();

    expect(results.reconcile.facts_superseded).toBe(expectedCount);
    expect(site.read() === older + newer).toBe(expectedCount === 0);
  });
});
