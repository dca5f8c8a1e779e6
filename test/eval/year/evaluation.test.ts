import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { expectFailure, scratchFolder } from '../../support/cli.ts';
import { jsonLines } from '../../support/files.ts';
import { startProvider } from '../../support/simulated-provider.ts';
import { makeUp, readDataSet } from './data-set.ts';
import { scoreQuestion } from './score.ts';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const fired = (date, value) => ({ date, content: `The big kiln fires at ${value} on weekdays.`, fact: 'kiln', value });
const CLAY = { date: '2026-01-05', content: 'Clay comes from Stoke by van.', fact: 'clay', value: 'Stoke' };
const MEMORIES = [
  fired('2026-01-05', '900 degrees'),
  CLAY,
  { date: '2026-01-05', content: 'Mopped the floor.' },
  { date: '2026-01-06', content: 'A visitor left an umbrella.' },
  { ...CLAY, date: '2026-01-07' },
  { ...CLAY, date: '2026-01-07', content: 'Clay comes by van from Stoke.' },
  fired('2026-01-08', '950 degrees'),
];
const QUESTIONS = [
  { question: 'The big kiln fires at what heat?', evidence: 'kiln' },
  { question: 'Clay comes from where?', evidence: 'clay' },
  { question: 'When did the big kiln go to 950 degrees?', evidence: 'kiln', when: '2026-01-08' },
];

function fileOf(text) {
  const path = join(scratchFolder(), 'year.jsonl');
  writeFileSync(path, text);
  return path;
}

/** In a process of its own, since it moves the clock. */
function evaluate(args, env = {}) {
  const home = scratchFolder();
  const all = ['--import', import.meta.resolve('tsx'), here('../main.ts'), '--year', ...args];
  const options = { cwd: home, env: { HOME: home, CEMS_EMBEDDING_MODEL: 'built-in-lexical-1', ...env } };
  return new Promise((resolve) =>
    execFile(process.execPath, all, options, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test('the jobs run on their schedule as time passes, and each one left out shows', async () => {
  const file = fileOf(jsonLines([...MEMORIES, ...QUESTIONS]));

  const { code, stdout, stderr } = await evaluate([file, '--nights', '42', '--without', 'summarization'], {
    CEMS_STALE_DAYS: '30',
  });

  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/Unmaintained +Maintained +No summarization\nMemories +6 +1 +4\n/);
  expect(stdout).toMatch(/Current answer, top 5 \(of 3\) +3 +3 +3\n/);
  expect(stdout).toMatch(/Outdated answer, 500 tokens \(of 1\) +1 +0 +0\n/);
});

test('a configured chat model can play instead, and a missed target is called so', async () => {
  const provider = await startProvider({ judge: () => 'related' });
  onTestFinished(() => provider.close());
  const args = [fileOf(jsonLines([...MEMORIES, ...QUESTIONS])), '--nights', '1', '--real-model'];

  const { stdout } = await evaluate(args, { OPENAI_BASE_URL: provider.url, CEMS_LLM_MODEL: 'timid' });

  expect(provider.usage.chatCalls).toBeGreaterThan(0);
  expect(stdout).toMatch(/Chat model: timid at /);
  expect(stdout).toMatch(/6 to 6, down by 0.0% +missed/);
  expectFailure(await evaluate(args), 2, /--real-model needs a chat model/);
});

test.each([
  ['{"date":', /line 2: not JSON .*one object on each line/],
  ['[]', /line 2: not an object/],
  [{ date: '2026-02-30', content: 'x' }, /line 2: "date" must be a day, as YYYY-MM-DD/],
  [{ date: '2026-02-03', text: 'x' }, /line 2: .*"text" is not a field; use date, content/],
  [{ date: '2026-02-03', content: 'x', fact: 'y' }, /line 2: .*give both or neither/],
  [{ ...CLAY, content: 'Clay is dug here.' }, /line 2: the content does not say "Stoke"/],
  [{ ...CLAY, fact: 'van' }, /line 2: the same content has other labels/],
  [{ question: 'Why?', evidence: 'glaze' }, /line 2: no memory has the fact "glaze"/],
  [{ question: 'When?', evidence: 'clay', when: '2026-05-05' }, /line 2: .*use one of 2026-01-05/],
  ['', /has no question/],
])('a file with %j is refused', (line, message) => {
  const file = fileOf(jsonLines([CLAY]) + (typeof line === 'string' ? line : JSON.stringify(line)));

  expect(() => readDataSet(file)).toThrow(message);
});

const [OLD, NEW] = [MEMORIES[0].content, MEMORIES[6].content];
const OTHER = { date: '2026-01-09', content: 'The small oven reaches 950 degrees.' };

test.each([
  ['the new text', 0, NEW, true, false],
  ['both texts', 0, `${NEW}\n${OLD}`, true, true],
  ['an earlier line', 0, `${NEW}\nEarlier (2026-01-05): ${OLD}`, true, false],
  ['the answer in an earlier line only', 0, `${OLD}\nEarlier (2026-01-08): ${NEW}`, false, true],
  ['a rewording', 0, 'The kiln went from 900 degrees to 950 degrees.', true, false],
  ['another fact with the same value', 0, OTHER.content, false, false],
  ['a longer number', 0, 'It is 1950 degrees.', false, false],
  ['the fact under a later date', 2, NEW, false, false],
  ['a summary line with the date', 2, `- ${NEW} (2026-01-08)`, true, false],
  ['the date on another line', 2, `- ${NEW} (2026-02-01)\n- Mopped the floor. (2026-01-08)`, false, false],
])('scoring %s', (_, question, content, current, outdated) => {
  const hits = [{ content, created_at: '2026-03-01T12:00:00.000Z' }];

  expect(scoreQuestion({ memories: [...MEMORIES, OTHER] }, QUESTIONS[question], hits).top).toEqual({
    current,
    outdated,
  });
});

test('an answer counts only among five hits, or within 500 tokens', () => {
  const found = (before) => {
    const hits = [...before, NEW].map((content) => ({ content, created_at: null }));
    const { top, budget } = scoreQuestion({ memories: MEMORIES }, QUESTIONS[0], hits);
    return [top.current, budget.current];
  };

  expect(found(Array(5).fill('Noise.'))).toEqual([false, true]);
  expect(found(['noise '.repeat(495)])).toEqual([true, false]);
});

test('the bundled data set is large enough, has every kind of memory, and says who wrote it', () => {
  const data = readDataSet(here('model-written.jsonl'));

  expect(new Set(data.memories.map(({ content }) => content)).size).toBeGreaterThanOrEqual(500);
  expect(data.questions.length).toBeGreaterThanOrEqual(100);
  expect(Object.values(makeUp(data))).not.toContain(0);
  expect(data.about).toMatch(/^Model-written/);
});
