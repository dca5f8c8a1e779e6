import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonOf, scratchFolder } from '../support/cli.ts';
import { runnerOf, said, summaries } from '../support/jobs.ts';
import { addNotes, addObservations, note, numbersIn, range } from '../support/notes.ts';
import { describeStores, LATEST_SERVER_SHAPES } from '../support/world.ts';

const SHORT = 'Deploys use the runbook.';
const LONG_TEXTS = [
  'Deploys use the runbook. The canary stage runs in Frankfurt for 45 minutes.',
  'Deploys use the runbook. Rollbacks need approval from Quillon within 2 hours.',
];

describeStores(
  'distilled memories',
  (world) => {
    const runJson = async (...args) => jsonOf(await world.cems([...args, '--json']));
    const readLiveText = async () =>
      (await world.live()).map(({ content, content_detailed }) => `${content} ${content_detailed}`).join('\n');
    const readTexts = () =>
      world.query(
        `select d.id, d.content, content_detailed, content_hash, content_bytes, deleted_at, c.content as chunk, embedding::text
         from memory_documents d join memory_chunks c on c.document_id = d.id order by 1`,
      );
    const addDistilledPair = async () => {
      const first = await world.add(SHORT, { content_detailed: LONG_TEXTS[0] });
      return [first, await world.add(SHORT.slice(0, -1), { near: first, content_detailed: LONG_TEXTS[1] })];
    };

    test('equal short forms are no copies, even to a model that says that one covers both', async () => {
      await addDistilledPair();
      world.provider.judge = () => ({ relation: 'duplicate', covered_by: 'a' });
      world.provider.merge = () => SHORT;
      const before = await readTexts();

      await world.consolidate({ env: { OPENAI_BASE_URL: undefined } });
      await world.consolidate();

      expect(world.judged()).toEqual([LONG_TEXTS]);
      expect(await readTexts()).toEqual(before);
    });

    test('a merge states both long texts, and its undo gives back both forms with their vectors', async () => {
      await addDistilledPair();
      world.provider.judge = () => 'duplicate';
      const before = await readTexts();

      const report = await world.consolidate();

      expect(report.results.duplicates_merged, said(report)).toBe(1);
      expect(await world.live()).toMatchObject([
        { content: expect.stringMatching(/Frankfurt for 45.*Quillon within 2/), content_detailed: null },
      ]);
      await world.undo(report);
      expect(await readTexts()).toEqual(before);
    });

    test('a merge can be undone after the server has distilled its survivor', async () => {
      const [survivor] = await world.pair(...LONG_TEXTS, 0.9);
      world.provider.judge = () => 'duplicate';
      const before = await readTexts();
      const report = await world.consolidate();
      await world.distil(survivor, SHORT);

      expect((await world.consolidate()).results.texts_taken_back).toBeUndefined();
      expect((await runJson('purge', '--older-than', '30', '--yes')).destroyed).toBe(0);
      expect((await world.undo(report)).skipped).toEqual([]);
      expect(await readTexts()).toEqual(before);
    });

    test.each([
      ['reflect', () => addObservations(world, 10)],
      ['summarization', () => addNotes(world, 10, { days: 100 })],
    ])('%s keeps what only the long texts say', async (job, addMemories) => {
      const memories = await addMemories();
      for (const [index, memory] of memories.entries())
        await world.distil(memory, `${'Valve '.repeat(index + 1)}serviced.`);
      await world.passDays(100);
      await world.stayActive();

      await runnerOf(world, job)();

      expect((await world.live()).length).toBeLessThan(10);
      expect(numbersIn(await readLiveText())).toEqual(range(10));
    });

    test("a fact that only a session summary's rewritten short form has is kept", async () => {
      const first = await world.add('The session moved the queue to port 6380.', { content_detailed: LONG_TEXTS[0] });
      await world.add(LONG_TEXTS[0], { near: first });
      world.provider.judge = () => ({ relation: 'duplicate', covered_by: 'b' });

      await world.consolidate();

      expect(await readLiveText()).toMatch(/6380/);
    });

    test('a summary stays whole when the server distils it or its sources', async () => {
      const [source] = await addNotes(world, 3, { days: 40 });
      await runnerOf(world, 'summarization')();
      const [summary] = await summaries(world);
      await world.distil(source, 'Valve serviced.');
      await world.distil(summary, 'Three valves were serviced.');
      world.heal();

      const report = await runnerOf(world, 'summarization')();

      expect([report.exit_code, world.asked()]).toEqual([0, []]);
      expect(await summaries(world)).toMatchObject([{ content_detailed: summary.content }]);
    });

    test.each([
      ['kept verbatim', 'The broker listens on port 5672.', undefined],
      ['condensed too', `The broker listens on port 5672.${' '.repeat(10_000)}`, 'The broker listens on port 5672.'],
    ])('distillation gives no new date when the long text is %s', async (_, original, detailedText) => {
      const older = await world.add(original, { days: 40 });
      await world.consolidate();
      await world.distil(older, 'Broker listens on port 5672.', { vector: older.vector, detailedText });
      await world.add('The broker listens on port 5673.', { days: 10, near: older, cosine: 0.9 });

      await runnerOf(world, 'all')({ fullSweep: true });

      expect(await world.texts()).toEqual([
        expect.stringMatching(/^The broker listens on port 5673\.\nEarlier .*5672/),
      ]);
    });

    test('an edit that the server distils before cems sees it is still an edit', async () => {
      const edited = await world.add('The broker listens on port 5671.', { days: 40 });
      await world.consolidate();
      await world.edit(edited, 'The broker listens on port 5672.');
      await world.distil(edited, 'Broker listens on port 5672.', { vector: edited.vector });
      await world.add('The broker listens on port 5673.', { days: 10, near: edited, cosine: 0.9 });

      await runnerOf(world, 'all')({ fullSweep: true });

      expect(await world.texts()).toEqual([
        expect.stringMatching(/^The broker listens on port 5672\.\nEarlier .*5673/),
      ]);
    });

    test('edit replaces both forms and a title that has the old word, and can be undone', async () => {
      const memory = await world.add('Canary: Frankfurt.', { content_detailed: LONG_TEXTS[0], title: 'Frankfurt' });
      const before = await readTexts();

      const { run_id } = await runJson('edit', memory.id, '--text', 'Canary: Dublin.');

      expect(JSON.stringify(await world.snapshot())).not.toContain('Frankfurt');
      await runJson('undo', run_id);
      expect([await readTexts(), (await world.row(memory)).title]).toEqual([before, 'Frankfurt']);
    });

    test('export, audit and forget --matching see what only the long text holds', async () => {
      const [, named] = await addDistilledPair();
      const leaking = await world.add('Staging has a database.', {
        content_detailed: 'Staging has a database at postgres://app:Xk29fQz7Lm@db.example/app for tests.',
      });

      expect((await runJson('export')).memories).toContainEqual(
        expect.objectContaining({ content: SHORT, content_detailed: LONG_TEXTS[0] }),
      );
      expect((await runJson('audit')).secrets).toEqual([leaking.id]);
      expect((await runJson('forget', '--matching', 'Quillon', '--hard', '--yes')).forgotten).toEqual([named.id]);
      expect(JSON.stringify(await world.store.dump())).not.toContain('Quillon');
    });

    test('a secret in the long text is shown to no model', async () => {
      const first = await world.add(SHORT, { content_detailed: `${SHORT} The password is Xk29fQz7Lm.` });
      await world.add('Deploys follow the runbook.', { near: first, cosine: 0.9 });

      expect((await world.consolidate()).results.secrets_withheld).toBe(1);
      expect(JSON.stringify(world.provider.requests)).not.toContain('Xk29fQz7Lm');
    });

    test('forget --hard clears a short form from the journal', async () => {
      const memory = await world.add('Canary: Zeppelin.', { content_detailed: LONG_TEXTS[0] });
      await runJson('edit', memory.id, '--text', 'Canary: Dublin.');
      expect(await world.tablesHolding('Zeppelin')).toContain('cems_steps');

      await runJson('forget', '--matching', 'Zeppelin', '--hard', '--yes');

      expect(await world.tablesHolding('Zeppelin')).toEqual([]);
    });
  },
  LATEST_SERVER_SHAPES,
);

describeStores(
  'importing distilled records',
  (world) => {
    test('keeps every long text, and the short form where the store can hold it', async () => {
      const path = join(scratchFolder(), 'memories.jsonl');
      const records = [
        { content: 'Valve serviced.', content_detailed: note(1) },
        ...LONG_TEXTS.map((content_detailed) => ({ content: SHORT, content_detailed })),
      ];
      writeFileSync(path, records.map((record) => JSON.stringify(record)).join('\n'));

      expect(jsonOf(await world.cems(['import', path, '--json'])).imported).toBe(3);
      expect(jsonOf(await world.cems(['import', path, '--json'])).imported).toBe(0);

      const rows = await world.live();
      expect(rows.map((row) => row.content_detailed ?? row.content).sort()).toEqual([...LONG_TEXTS, note(1)].sort());
      expect(rows.some((row) => row.content === 'Valve serviced.')).toBe(world.shape !== 'own');
    });
  },
  ['own', 'latest'],
);
