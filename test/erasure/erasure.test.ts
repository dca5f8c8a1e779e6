import { describe, expect, test } from 'vitest';
import { JOB_NAMES } from '../../src/jobs/catalog.ts';
import { history } from '../../src/review/history.ts';
import { planPurge, purge } from '../../src/review/purge.ts';
import { listQuestions } from '../../src/review/questions.ts';
import { resolve } from '../../src/review/resolve.ts';
import { showRun } from '../../src/review/show-run.ts';
import { filesHolding } from '../support/folders.ts';
import { runnerOf, said, summaries, summaryText } from '../support/jobs.ts';
import { addNotes, addObservations, note, numbersIn, range } from '../support/notes.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { dot, WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

/** No scanner would take it for a secret, so it does spread. */
const TOKEN = 'quillfeather';
const OWN = 'The north yard gate opens on weekdays for vans.';
const LEAK = `The north yard gate opens on weekdays to ${TOKEN}.`;
const THIRD = 'The north yard gate opens on weekdays after dawn.';
const CLEANED = 'The north yard gate has a password.';
const NO_PROVIDER = { OPENAI_BASE_URL: undefined };

describeStores('erasure', (world) => {
  const [reflect, summarize] = [runnerOf(world, 'reflect'), runnerOf(world, 'summarization')];
  const ERASURES = [
    ['destroyed', (memory) => world.destroy(memory)],
    ['deleted', (memory) => world.update(memory, { deleted_at: new Date(Date.now() + 5) })],
    ['edited', (memory) => world.edit(memory, CLEANED)],
  ];
  const liveText = async () => (await world.texts()).join('\n');
  const purgeOlderThan = async (days) => purge(await world.context(), await planPurge(await world.context(), days));

  async function expectTokenInNoTable() {
    const tables = Object.entries(await world.store.dump());
    expect(tables.filter(([, rows]) => rows.includes(TOKEN)).map(([name]) => name)).toEqual([]);
    const context = await world.context();
    for (const { id } of await world.query('select id from memory_documents'))
      expect(JSON.stringify(await history(context, id))).not.toContain(TOKEN);
    for (const { id } of await world.query('select distinct id from cems_runs'))
      expect(JSON.stringify(await showRun(context, id, [], { limit: 1000 }))).not.toContain(TOKEN);
  }

  async function mergeInto(near, text, options = {}) {
    const source = await world.add(text, { vector: near.vector, ...options });
    world.provider.embed = (each) =>
      each.includes('north yard') && !each.startsWith('#') ? near.vector : world.vectors.get(each);
    world.provider.judge = (a, b) => ({ relation: 'duplicate', reason: `${a} / ${b}` });
    const report = await world.consolidate({ fullSweep: true });
    expect(report.results.duplicates_merged, said(report)).toBe(1);
    return source;
  }

  /** The token goes from a retired memory into a survivor. */
  async function mergeLeak(options = {}) {
    const survivor = await world.add(OWN, { days: 3, tags: ['own'], shown_count: 1, ...options });
    const leak = await mergeInto(survivor, LEAK, { tags: ['theirs'], shown_count: 2, title: TOKEN, ...options });
    expect((await world.row(survivor)).content).toContain(TOKEN);
    return { survivor, leak };
  }

  describe.each(ERASURES)('a retired source is %s', (how, erase) => {
    test('its survivor is again what it was, with no provider, and a later source comes back', async () => {
      const { survivor, leak } = await mergeLeak();
      await mergeInto(survivor, THIRD);
      await erase(leak);

      const report = await reflect({ env: NO_PROVIDER });

      expect(report).toMatchObject({ exit_code: 0, results: { texts_taken_back: 1 } });
      expect((await world.texts()).toSorted()).toEqual([OWN, THIRD, ...(how === 'edited' ? [CLEANED] : [])].toSorted());
      expect(await world.row(survivor)).toMatchObject({ tags: ['own'], shown_count: 1, title: null });
    });

    test.each([
      ['after a job', true],
      ['with no job before it', false],
    ])('purge leaves its words in no table, %s, through a merge, a reflection and a summary', async (_, runs) => {
      const observed = { category: 'observation', project: 'project:plant', days: 100 };
      const { leak } = await mergeLeak(observed);
      await addObservations(world, 11, { days: 99 });
      await reflect({ dryRun: true });
      await reflect();
      const report = await summarize();
      expect(report.results.memories_pruned, said(report)).toBe(6);
      expect(await summaryText(world)).toContain(TOKEN);
      await world.update(leak, { title: null });
      await erase(leak);

      if (runs) await world.consolidate({ env: NO_PROVIDER });
      await purgeOlderThan(30);

      // A row that its owner only marked as deleted stays theirs to restore, for as long as any retired one.
      if (how === 'deleted') await world.destroy(leak);
      await expectTokenInNoTable();
      expect(await world.texts()).toContain(OWN);
      expect(numbersIn(await liveText())).toEqual(range(11));
    });
  });

  test.each(JOB_NAMES)('%s follows it, as its dry run shows, and once', async (job) => {
    const run = runnerOf(world, job);
    await world.destroy((await mergeLeak()).leak);
    const before = await world.snapshot();

    const dry = await run({ dryRun: true });
    expect(await world.snapshot()).toEqual(before);
    const real = await run();

    expect(dry.plan).toMatchObject([{ kind: 'erase', memories: [{ new_content: OWN }] }]);
    expect(real.results).toEqual(dry.results);
    expect(said(real)).toMatch(/1 derived text taken back/);
    expect(await showRun(await world.context(), real.run_id, [], { limit: 9 })).toMatchObject({
      changes: [{ kind: 'erase' }],
    });
    expect((await world.undo(real)).skipped).toMatchObject([{ reason: expect.stringMatching(/erased words/) }]);
    expect((await run()).results.texts_taken_back).toBeUndefined();
    expect(await world.texts()).toEqual([OWN]);
  });

  test('a vector that was borrowed for want of an embedder is replaced, and casts no doubt on the model', async () => {
    const { survivor, leak } = await mergeLeak();
    await world.destroy(leak);
    await reflect({ env: NO_PROVIDER });
    world.provider.embed = undefined;

    const report = await runnerOf(world, 'reindex')();

    expect(report).toMatchObject({ exit_code: 0, results: { memories_reindexed: 1 } });
    expect(report.results.model_switches).toBeUndefined();
    const [{ vector }] = await world.query('select embedding::text as vector from memory_chunks');
    expect(dot(JSON.parse(vector), survivor.vector)).toBeLessThan(0.5);
  });

  test('a run that switches the model gives what it takes back a vector of the new one', async () => {
    await world.destroy((await mergeLeak()).leak);
    world.provider.embed = undefined;

    await runnerOf(world, 'reindex')({ env: { CEMS_EMBEDDING_MODEL: 'another' }, switchModel: true });

    const [{ vector }] = await world.query('select embedding::text as vector from memory_chunks');
    expect(dot(JSON.parse(vector), bagOfWords(OWN, 'another', WIDTH))).toBeGreaterThan(0.999);
  });

  test('a dry run of all jobs plans on what the erasure will leave, and the real run pays for nothing again', async () => {
    const { leak } = await mergeLeak({ category: 'observation', project: 'project:plant', days: 100 });
    await addObservations(world, 11, { days: 99 });
    const runAll = runnerOf(world, 'all');
    await runAll();
    await world.destroy(leak);

    const [dry, real] = [await runAll({ dryRun: true }), await runAll()];

    expect(real).toMatchObject({ results: dry.results, usage: { chat_calls: 0 } });
    expect(real.results.consolidation).toMatchObject({ texts_taken_back: 3, memories_restored: 3 });
    expect(await liveText()).not.toContain(TOKEN);
  });

  test('a survivor keeps what it took in before, and goes back further at the next erasure, years on', async () => {
    const survivor = await world.add(OWN, { days: 3 });
    const third = await mergeInto(survivor, THIRD);
    const clean = await world.texts();
    const leak = await mergeInto(survivor, LEAK);

    for (const [source, expected] of [
      [leak, clean],
      [third, [OWN]],
    ]) {
      await world.passDays(400);
      await world.consolidate();
      await world.destroy(source);
      await purgeOlderThan(5000);
      expect(await world.texts()).toEqual(expected);
    }
    await expectTokenInNoTable();
  });

  test('a reflection goes with a memory that it cites but does not state', async () => {
    const [cited] = await addObservations(world, 1, { text: () => `The gate opens to ${TOKEN} on Mondays at 9.` });
    await addObservations(world, 9);
    world.provider.condense = ({ memories }) => [
      { text: `${range(9).map(note).join(' ')} The gate opens to ${TOKEN}.`, sources: memories.map(({ id }) => id) },
    ];
    expect((await reflect()).results.observations_removed).toBe(9);

    await world.destroy(cited);
    await purgeOlderThan(30);

    expect(await world.texts()).toEqual(range(9).map(note));
    await expectTokenInNoTable();
  });

  test.each([
    ['edited out of', (survivor) => world.edit(survivor, OWN)],
    ['destroyed with', (survivor) => world.destroy(survivor)],
  ])(
    'a token that is %s a survivor leaves the journal, and the retired memory that brought it goes',
    async (_, erase) => {
      const { survivor } = await mergeLeak({ title: null });
      await world.add('Retired lately.', { deleted_at: new Date() });
      await erase(survivor);

      expect(await purgeOlderThan(30)).toMatchObject({ destroyed: 1 });

      await expectTokenInNoTable();
    },
  );

  test.each([
    ['within its line', (text) => text.replace(TOKEN, 'a word')],
    ['with its line', (text) => text.replace(/\n.*quill.*/, '')],
  ])('a token that is edited out of a summary %s is in no table after purge', async (how, edit) => {
    await world.addAll([LEAK, ...range(3).map(note)], { days: 100 });
    await summarize();
    await addNotes(world, 1, { from: 4, days: 100 });
    await summarize();
    const [summary] = await summaries(world);
    await world.edit(summary, edit(summary.content));

    await summarize();
    await purgeOlderThan(30);
    await summarize();

    await expectTokenInNoTable();
    expect(await summaryText(world)).toBe(edit(summary.content));
    expect((await world.texts()).includes(note(1))).toBe(how === 'within its line');
  });

  const verbatim = ({ memories }) => memories.map(({ id, text }) => ({ text, sources: [id] }));
  const allInOne = ({ memories }) => [
    { text: memories.map(({ text }) => text).join(' '), sources: memories.map(({ id }) => id) },
  ];
  async function editSummary(from, to) {
    const [summary] = await summaries(world);
    await world.edit(summary, summary.content.replace(from, to));
  }

  test.each([
    ['a short word', ' for HIV', note(1)],
    ['a short word in lower case', ' for flu', note(1)],
    ['capitals that spell a filler', ' for WHO', note(1)],
    ['a word that another line has too', ' for asthma', 'The clinic tests for asthma.'],
  ])('%s that is edited out of a summary does not come back with its source', async (_, words, other) => {
    const erased = `The user takes tablets${words} every morning`;
    await world.addAll([`${erased}.`, other, note(2)], { days: 100 });
    world.provider.condense = verbatim;
    expect((await summarize()).results.memories_pruned).toBe(3);
    await editSummary(words, '');

    await purgeOlderThan(30);

    expect(JSON.stringify(await world.store.dump())).not.toContain(erased);
  });

  test('a source comes back that shares only "for" with what was edited out of its line', async () => {
    await world.addAll([`Ring for ${TOKEN}.`, 'Vans wait for dawn.', note(1)], { days: 100 });
    world.provider.condense = allInOne;
    await summarize();
    await editSummary(/ for quillfeather(.*) for /, '$1 until ');

    await purgeOlderThan(30);

    expect(await world.texts()).toEqual(expect.arrayContaining(['Vans wait for dawn.', note(1)]));
  });

  test('a token that is edited out of a summary leaves what was merged into its source', async () => {
    await mergeLeak({ days: 100 });
    await addNotes(world, 2, { days: 100 });
    world.provider.condense = verbatim;
    expect((await summarize()).results.memories_pruned).toBe(3);
    await editSummary(TOKEN, 'staff');

    await summarize();
    await purgeOlderThan(30);

    await expectTokenInNoTable();
  });

  test.each([
    ['edited out of', (survivor) => world.edit(survivor, OWN)],
    ['destroyed with', (survivor) => world.destroy(survivor)],
  ])('a token that is %s a survivor leaves the summary that its merge retired', async (_, erase) => {
    const survivor = await world.add(OWN, { days: 60, category: 'other' });
    await world.add(LEAK, { days: 50, vector: survivor.vector });
    await addNotes(world, 2, { days: 50 });
    Object.assign(world.provider, { condense: allInOne, judge: () => 'duplicate' });
    await summarize();
    expect((await world.consolidate({ fullSweep: true })).results.duplicates_merged).toBe(1);
    expect(await summaries(world)).toEqual([]);
    await erase(survivor);

    await purgeOlderThan(30);

    await expectTokenInNoTable();
  });

  test('a token that is edited out of a summary leaves an earlier, retired summary of its source', async () => {
    const [, used] = await world.addAll([LEAK, note(1), note(2)], { days: 100 });
    world.provider.condense = allInOne;
    await summarize({ env: { CEMS_STALE_DAYS: 'off' } });
    await world.update(used, { scope: 'shared' });
    await summarize({ env: NO_PROVIDER });
    await world.update(used, { scope: 'personal' });
    await summarize();
    await editSummary(TOKEN, 'staff');

    await purgeOlderThan(30);

    await expectTokenInNoTable();
  });

  test('the report counts a purged source whose fact goes as its survivor is taken back', async () => {
    const { survivor, leak } = await mergeLeak();
    const third = await mergeInto(survivor, THIRD);
    await purge(await world.context(), {
      ids: [third.id],
      absentIds: [],
      before: new Date(Date.now() + 60_000),
      notes: [],
    });
    await world.destroy(leak);

    expect((await reflect()).results).toMatchObject({ texts_taken_back: 1, purged_facts_lost: 1 });
  });

  test('a line leaves a summary that a person added to, and one that was undone', async () => {
    const [leak] = await world.addAll([LEAK, ...range(3).map(note)], { days: 40 });
    await summarize();
    const [summary] = await summaries(world);
    await world.edit(summary, `Mine.\n${summary.content}`);
    const [other] = await world.addAll([`Ring for ${TOKEN}.`, note(5), note(6)], { days: 40, category: 'other' });
    await world.undo(await summarize());

    for (const memory of [leak, other]) await world.destroy(memory);
    await purgeOlderThan(30);

    await expectTokenInNoTable();
    expect(await summaryText(world)).toMatch(/^Mine\.\n.*V2 .*V3 /s);
  });

  test('a token that is edited out of a memory leaves verdicts, refusals, conflicts and parked pairs', async () => {
    const leak = await world.add(LEAK);
    await world.add(OWN, { near: leak, cosine: 0.85 });
    await world.add(THIRD, { near: leak, cosine: 0.85 });
    world.provider.judge = (a, b) => ({
      relation: (a + b).includes('vans') ? 'conflicting' : 'duplicate',
      reason: a + b,
    });
    world.provider.merge = () => `Say ${TOKEN} 99 times.`;
    await world.consolidate();
    expect(await world.tablesHolding(TOKEN)).toEqual(expect.arrayContaining(['cems_answers', 'cems_changes']));
    await world.edit(leak, CLEANED);

    expect(await purgeOlderThan(30)).toMatchObject({ destroyed: 0, erased_memories: 1 });

    await expectTokenInNoTable();
  });

  test.each([
    ['purge', () => purgeOlderThan(0)],
    ['adding words to a source', ({ leak }) => world.edit(leak, `${LEAK} It squeaks.`)],
    ['restoring a source', ({ leak }) => world.update(leak, { deleted_at: null })],
  ])('%s is no erasure', async (_, act) => {
    const merged = await mergeLeak();
    await act(merged);

    await reflect();

    expect((await world.row(merged.survivor)).content).toContain(TOKEN);
  });

  test('--hard is no erasure', async () => {
    await addObservations(world, 10, { days: 100 });
    await runnerOf(world, 'all')({ hard: true });

    await summarize();

    expect(numbersIn(await summaryText(world))).toEqual(range(10));
  });

  test.each([
    [22, 31, true],
    [20, 31, false],
    [22, 29, false],
  ])('%i rows of two users vanish %i days after they were retired. Housekeeping: %s', async (rows, days, tidying) => {
    for (const user of ['ada', 'bo']) await addNotes(world, rows / 2, { user, days: 100 });
    await summarize();
    await world.passDays(days);
    await world.query('delete from memory_documents where deleted_at is not null');

    const report = await world.consolidate({ user: 'ada' });
    await summarize();

    expect(/housekeeping/.test(said(report))).toBe(tidying);
    expect(numbersIn(await summaryText(world))).toHaveLength(tidying ? rows : 0);
  });

  test('a pinned survivor is named in each report, and taken back once it is unpinned', async () => {
    const { survivor, leak } = await mergeLeak();
    await world.update(survivor, { tags: ['pinned'] });
    await world.destroy(leak);

    const problems = [expect.stringMatching(new RegExp(`erased words.*${survivor.id.slice(0, 8)}`))];
    for (const _ of range(2)) expect(await reflect()).toMatchObject({ exit_code: 3, problems });
    await world.update(survivor, { tags: [] });
    await reflect();

    expect(await world.texts()).toEqual([OWN]);
  });

  test("a person's own wording of a merge stays, and a verbatim join does not", async () => {
    const pairs = await world.pairs(2, (n) => [`Gate ${n} is red.`, `Gate ${n} is painted.`], 0.9);
    await world.consolidate({ env: NO_PROVIDER });
    const context = await world.context({ CEMS_LLM_MODEL: undefined });
    for (const question of (await listQuestions(context, { limit: 2 })).questions)
      await resolve(context, question, 'merge', {
        text: question.doc_a_content.includes('1') ? 'Gate 1: mine.' : undefined,
      });

    for (const [, retired] of pairs) await world.destroy(retired);
    await reflect();

    expect((await world.texts()).toSorted()).toEqual(['Gate 1: mine.', 'Gate 2 is red.']);
  });

  test.runIf(world.shape === 'own')(
    '"cems purge" needs no --yes when it destroys no memory, and scrubs the files',
    async () => {
      const { survivor, leak } = await mergeLeak({ title: null });
      await world.edit(leak, CLEANED);

      const { code, stdout } = await world.runCems(['purge', '--older-than', '30']);

      expect([code, stdout]).toEqual([0, expect.stringMatching(/Destroyed 0 .*Cleared the records of 2/s)]);
      if (world.env.CEMS_DATA_DIR) expect(filesHolding(world.env.CEMS_DATA_DIR, TOKEN)).toEqual([]);
      expect((await world.row(survivor)).content).toBe(OWN);
    },
  );
});
