import { expect, test } from 'vitest';
import { expectFailure } from '../support/cli.ts';
import { note, range } from '../support/notes.ts';
import { mem0 } from './applications.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, HALVES, judgeHalves, MERGED, OTHER, WIDE } from './texts.ts';

const ALL_JOBS = ['maintenance', '--job', 'all', '--full-sweep'];
const createFact = (count) => `The parcel depot in the north has ${count} loading bays.`;

describeSites('rows that leave a table', [mem0(true)], (site) => {
  const backUp = () => site.query('create table backup as select to_jsonb(mem0) as row from mem0');
  const truncate = () => site.query('truncate mem0');
  async function reload() {
    await truncate();
    await site.query('insert into mem0 select (jsonb_populate_record(null::mem0, row)).* from backup');
  }

  /** Merges two halves and two copies, beside a third memory. */
  async function mergeMemories() {
    site.provider.judge = judgeHalves;
    const [survivor] = await site.addAll([...HALVES, COPY, COPY, OTHER]);
    const original = (await site.dump()).mem0;
    return { survivor, original, runId: (await site.sweep(WIDE)).run_id };
  }

  test('are hidden at once, and destroyed only by the next real run', async () => {
    const { survivor, runId } = await mergeMemories();
    await site.remove(survivor);

    const commands = [
      ['list'],
      ['list', '--retired'],
      ['export', '--with-retired'],
      ['runs', runId],
      ['search', 'billing export'],
      [...SWEEP, '--dry-run'],
    ];
    for (const command of commands)
      expect(JSON.stringify(await site.json(command, WIDE))).not.toMatch(/walrus|zeppelin/);
    expectFailure(await site.cems(['history', survivor.id]), 2, /no memory/);
    expect((await site.json(['status'])).memories).toMatchObject({ live: 2, retired: 1 });
    expect(await site.tablesHolding('walrus')).toContain('cems_saved');

    expect((await site.sweep(WIDE)).results.tombstones_expired).toBe(2);
    for (const word of ['zeppelin', 'walrus']) expect(await site.tablesHolding(word)).toEqual([]);
  });

  test('get their history back when a truncated table is loaded again', async () => {
    const { runId, original } = await mergeMemories();
    const pinned = (await site.json(['list'])).memories.find(({ content }) => content === OTHER);
    await site.json(['pin', pinned.id]);
    await backUp();
    await truncate();

    expectFailure(
      await site.cems([...SWEEP, '--quiet']),
      3,
      /3 of the source's 3 memories disappeared.*7 days.*cems purge/,
    );
    expect((await site.sweep()).results.tombstones_waiting).toBe(3);
    expectFailure(await site.cems(['undo', runId]), 3, /no longer in the source/);
    await reload();

    await site.json(['undo', runId]);
    expect((await site.dump()).mem0).toEqual(original);
    expect((await site.json(['history', pinned.id])).memory.tags).toEqual(['pinned']);
  });

  test.each([
    ['after 7 days', () => site.passDays(2).then(() => site.sweep())],
    ['by purge', () => site.json(['purge', '--yes'])],
  ])('in a mass disappearance are destroyed %s, and an undo then fails', async (_, destroy) => {
    const { runId } = await mergeMemories();
    await site.reset();
    await site.addAll(range(9).map(note), { owner: 'bo' });
    expect((await site.cems(SWEEP)).code).toBe(3);
    await site.passDays(6);
    await site.sweep();
    expect(await site.tablesHolding('walrus')).not.toEqual([]);

    await destroy();

    for (const word of ['walrus', 'holidays', 'kitchen']) expect(await site.tablesHolding(word)).toEqual([]);
    expectFailure(await site.cems(['undo', runId]), 1, /can no longer be undone/);
  });

  test.each([
    [5, 0],
    [6, 3],
  ])('%i of 10, seen one by one by read-only commands, make the next run exit %i', async (removedCount, exitCode) => {
    const memories = await site.addAll(range(10).map((number) => `${note(number)} ${'x'.repeat(number)}`));
    await site.json(['status']);
    for (const memory of memories.slice(0, removedCount)) await site.remove(memory).then(() => site.json(['status']));

    expect((await site.cems(['maintenance', '--job', 'reindex'])).code).toBe(exitCode);
    expect((await site.tablesHolding('Valve V1 ')).length > 0).toBe(exitCode === 3);
  });

  test("make an undo exit 3 if one user's changes went with them", async () => {
    await site.addAll([COPY, COPY, OTHER, MERGED]);
    const [survivor] = await site.addAll([COPY, COPY], { owner: 'bo' });
    const { run_id } = await site.sweep();
    await site.remove(survivor);
    await site.sweep();

    expectFailure(await site.cems(['undo', run_id]), 3, /1 change of that run cannot be undone/);
    expect(await site.texts()).toEqual([OTHER, MERGED, COPY, COPY]);
  });

  test('keep an open conflict for their return', async () => {
    await site.addAll([createFact(2), createFact(3)]);
    await site.sweep(WIDE);
    await backUp();
    await truncate();
    await site.cems(SWEEP, WIDE);
    await reload();

    expect((await site.json(['conflicts'])).count).toBe(1);
  });

  test('with the table itself make the first run exit 3 and later ones 2, and purge ends the wait', async () => {
    await mergeMemories();
    await site.drop();

    expectFailure(await site.cems(['status']), 2, /being reset/);
    expectFailure(await site.cems(['maintenance', '--job', 'all']), 3, /cems purge/);
    expectFailure(await site.cems(SWEEP), 2, /being reset/);
    expect(await site.tablesHolding('walrus')).not.toEqual([]);

    expect((await site.json(['purge', '--yes'])).destroyed).toBe(5);
    expect(await site.tablesHolding('walrus')).toEqual([]);
  });

  test('and come back with a backup from before a run are cleaned again', async () => {
    await site.add(createFact(2), { days: 30 });
    await site.add(createFact(3), { days: 10 });
    await site.addAll([COPY, COPY, ...HALVES]);
    site.provider.judge = judgeHalves;
    await backUp();
    const runJobs = async () => (await site.json(ALL_JOBS, WIDE)).results;
    const first = await runJobs();
    const cleaned = await site.texts();

    await reload();
    const second = await runJobs();

    for (const { consolidation, reconcile } of [first, second])
      expect({ ...reconcile, ...consolidation }).toMatchObject({
        duplicates_merged: 2,
        conflicts_found: 1,
        facts_superseded: 1,
      });
    expect(await site.texts()).toEqual(cleaned);
  });

  test('because a rollback is itself rolled back stay retired, and their survivor keeps their facts', async () => {
    await site.addAll([...HALVES, OTHER]);
    await backUp();
    site.provider.judge = judgeHalves;
    const { run_id } = await site.sweep(WIDE);
    await site.query('create table cleaned as select to_jsonb(mem0) as row from mem0');
    await reload();
    await site.json(['status']);

    await site.query('drop table backup; alter table cleaned rename to backup');
    await reload();
    await site.sweep(WIDE);

    expect((await site.texts()).sort()).toEqual([MERGED, OTHER].sort());
    await site.json(['undo', run_id]);
    expect((await site.texts()).sort()).toEqual([...HALVES, OTHER].sort());
  });

  test('are reached by forget --hard while they wait', async () => {
    await mergeMemories();
    await truncate();

    await site.json(['forget', '--matching', 'walrus', '--hard', '--yes']);

    expect(await site.tablesHolding('walrus')).toEqual([]);
    expect(await site.tablesHolding('holidays')).not.toEqual([]);
  });
});

describeSites('what cems takes out of a table', [mem0(true)], (site) => {
  test('is announced in the report', async () => {
    await site.addAll([COPY, COPY]);

    expect((await site.sweep()).notes.join()).toMatch(/no longer resolve.*"cems forget ID"/);
    expect((await site.sweep()).notes.join()).not.toMatch(/no longer resolve/);
  });

  test.each([
    ['by default', {}, 2],
    ['unless CEMS_KEEP_RETIRED_DAYS is set', { CEMS_KEEP_RETIRED_DAYS: '30' }, 0],
  ])('does not expire as the last copy of a fact, %s', async (_, env, keptCount) => {
    await site.add(OTHER, { days: 200, owner: 'bo' });
    await site.add(COPY, { owner: 'bo' });
    for (const count of range(4)) await site.add(createFact(count), { days: 50 - 10 * count });
    await site.json(ALL_JOBS, WIDE);
    await site.json(['maintenance', '--job', 'reindex', '--force'], { CEMS_STALE_DAYS: '90' });
    await site.passDays(31);

    await site.sweep(env);

    const { memories } = await site.json(['list', '--retired']);
    expect(memories.map(({ content }) => content)).toEqual([createFact(1), OTHER].slice(0, keptCount));
    if (keptCount > 0) await site.json(['restore', memories[1].id]);
    expect((await site.texts()).includes(OTHER)).toBe(keptCount > 0);
  });

  test('forget --matching names a raw turn that holds the text, and exits 3', async () => {
    await site.add('Ada sees Quillon.');
    const rawTurn = await site.add('I saw Quillon today', { extra: { role: 'user' } });
    await site.add('Nothing of note', { extra: { role: 'user' } });

    const result = await site.cems(['forget', '--matching', 'Quillon', '--hard', '--yes']);
    expectFailure(result, 3, new RegExp(`does not change: row ${rawTurn.id}\\.`));

    await site.remove(rawTurn);
    await site.json(['forget', '--matching', 'Quillon', '--hard', '--yes']);
  });

  test('forget --matching names a row whose metadata holds the text, and exits 3', async () => {
    const row = await site.add(OTHER, { extra: { contacts: [{ name: 'Dr "Quillon"' }] } });
    const command = ['forget', '--matching', 'Dr "Quillon"', '--hard', '--yes'];
    await site.add(COPY, { owner: 'bo' });

    expectFailure(await site.cems(command), 3, new RegExp(`metadata of row ${row.id}\\.`));
    await site.json([...command, '--user', 'bo']);
    // Part of a key's name, and of every timestamp.
    for (const text of ['user_id', '+00:00']) await site.json(['forget', '--matching', text, '--yes']);
  });

  test("forget --hard reaches the mirror of the table's former name", async () => {
    await site.addAll(['Ada sees Quillon.', 'Ada sees Quillon', OTHER]);
    await site.sweep();
    await site.query('alter table mem0 rename to renamed');

    await site.json(['forget', '--matching', 'Quillon', '--hard', '--yes']);

    expect([(await site.mirrors()).length, await site.tablesHolding('Quillon')]).toEqual([2, []]);
  });

  test('an erasure that a pinned summary holds up exits 3, also with --quiet, and shows in status --check', async () => {
    const env = { CEMS_STALE_DAYS: '90' };
    const [erased] = await site.addAll(['Ada sees Quillon.', OTHER, COPY], { days: 40 });
    await site.json(['maintenance', '--job', 'summarization'], env);
    const [summary] = (await site.json(['list', '--category', 'category-summary'])).memories;
    await site.json(['pin', summary.id]);
    await site.remove(erased);

    const summaryId = new RegExp(`erasure is incomplete.*${summary.id.slice(0, 8)}`);
    for (const _ of range(2)) expectFailure(await site.cems([...SWEEP, '--quiet'], env), 3, summaryId);
    expectFailure(await site.cems(['status', '--check'], env), 1, summaryId);

    await site.json(['unpin', summary.id]);
    await site.sweep(env);
    expect((await site.texts()).join()).not.toContain('Quillon');
    await site.json(['status', '--check'], env);
  });

  test('doctor checks the source and its vectors, and creates no mirror', async () => {
    await site.addAll([COPY, OTHER]);
    const getVectorStatus = async (env) =>
      JSON.parse((await site.cems(['doctor', '--json'], env)).stdout).findings.find(
        ({ check }) => check === 'vector space',
      ).status;

    expect([await getVectorStatus(), await getVectorStatus({ CEMS_EMBEDDING_MODEL: 'another' })]).toEqual([
      'ok',
      'problem',
    ]);
    expect(await site.mirrors()).toEqual([]);
  });
});
