// Stores that `cems import` fills, with a provider that only counts words and so knows nothing of what was planted.
import { readFileSync } from 'node:fs';
import { slices } from '../../../src/collections.ts';
import { range } from '../../support/notes.ts';
import { withRig } from '../rig.ts';
import { CONSOLIDATE, runFigure, type Scenario } from '../scenario.ts';
import { generateWorkload } from '../workload/workload.ts';

const textsOf = (size: number) => generateWorkload({ size, seed: 'imported' }).memories.map(({ text }) => text);

const importAndSweep = (name: string, records: object[], settings = {}) =>
  withRig(null, {}, async ({ cems, fileOf }) => [
    runFigure(`${name}: import`, await cems(['import', fileOf(records)], settings)),
    runFigure(`${name}: sweep`, await cems(CONSOLIDATE, settings)),
  ]);

export const awkwardStores: Scenario = {
  title: '1,000 users of 10; 300 memories of 11,000 characters; 2,000 near-copies; 2,000 notes from one template',
  long: true,
  async run() {
    const [small, long] = [textsOf(10_000), [...slices(textsOf(27_000), 100)].map((texts) => texts.join(' '))];
    const words = 'The night shift checks every valve in the north yard before it hands over the keys'.split(' ');
    const spaced = (n: number) => words.map((word, index) => word + ' '.repeat((n >> index) & 1)).join(' ');
    const notes = (texts: string[]) => texts.map((content) => ({ content }));
    return [
      ...(await importAndSweep(
        'Small users',
        small.map((content, index) => ({ content, user: index % 1000 })),
      )),
      ...(await importAndSweep('Long', notes([...long, ...long.slice(0, 30).map((text) => `${text} `)]))),
      ...(await importAndSweep('Near-copies', notes(range(2000).map(spaced)))),
      ...(await importAndSweep('Template', notes(range(2000).map((n) => `${words.join(' ')} of gate ${n}.`)))),
    ];
  },
};

export const realText: Scenario = {
  title: 'the "text" of each line in CEMS_BENCH_TEXTS, embedded by the server at CEMS_EMBEDDING_BASE_URL',
  long: true,
  run() {
    const { CEMS_BENCH_TEXTS: path, CEMS_EMBEDDING_BASE_URL } = process.env;
    if (!path || !CEMS_EMBEDDING_BASE_URL) throw new Error('Set CEMS_BENCH_TEXTS and CEMS_EMBEDDING_BASE_URL.');
    const lines = readFileSync(path, 'utf8').trim().split('\n');
    return importAndSweep(
      'Real text',
      lines.map((line) => ({ content: JSON.parse(line).text })),
      { CEMS_EMBEDDING_BASE_URL },
    );
  },
};

export const importing: Scenario = {
  title: '10,000 and 100,000 lines into a new store, with the built-in embedder',
  long: true,
  async run() {
    const load = (size: number) =>
      withRig(null, {}, ({ cems, fileOf }) =>
        cems(['import', fileOf(textsOf(size).map((content) => ({ content })))], { OPENAI_BASE_URL: '' }),
      );
    const [small, large] = [await load(10_000), await load(100_000)];
    const growth = { name: 'Growth', value: `${(large.seconds / small.seconds).toFixed(1)}x` };
    return [runFigure('10,000', small), runFigure('100,000', large), growth];
  },
};
