import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { applyByHand } from '../../src/engine/manual-run.ts';
import { setPinned } from '../../src/review/pin.ts';
import { readMemories } from '../../src/store/memories/memories.ts';
import { checkFile } from '../../src/transfer/check-file.ts';
import { exportMemories } from '../../src/transfer/export-memories.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { jsonLines } from '../support/files.ts';
import { describeStores } from '../support/world.ts';

const [X, Y] = [randomUUID(), randomUUID()];
const [BERLIN, LISBON, OSLO] = ['Lives in Berlin', 'Lives in Lisbon', 'Lives in Oslo'];
const month = (number) => new Date(Date.UTC(2024, number - 1));
const mem0 = (memory, updated?, id = X) => ({
  id,
  memory,
  created_at: month(1),
  updated_at: updated && month(updated),
});

describeStores('import', (world) => {
  async function load(records, options = {}) {
    const file = await checkFile([Buffer.from(jsonLines(records))]);
    return importMemories(await world.context(), file, options).finally(file.close);
  }

  async function expectNoChange(records) {
    const before = await world.snapshot();
    expect(await load(records)).toMatchObject({ imported: 0, edited: 0, run_id: null });
    expect(await world.snapshot()).toEqual(before);
  }

  async function exportAll() {
    const records = [];
    for await (const page of exportMemories(await world.context())) records.push(...page);
    return records;
  }

  const texts = async () => (await world.texts()).toSorted();
  const memoryOf = async ({ id }) => (await readMemories((await world.context()).store, [id])).get(id);

  test.each([
    ['agent_id', 'cook', 'clerk'],
    ['run_id', 'first', 'second'],
    ['source_ref', 'project:north', 'project:south'],
    ['scope', 'personal', 'shared'],
    ...(world.hasTeams ? [['team_id', randomUUID(), randomUUID()]] : []),
  ])('one text under each %s stays, or is reported where the index forbids it', async (field, ...values) => {
    const records = values.map((value) => ({ memory: BERLIN, [field]: value }));
    const dropped = world.shape === 'own' ? [] : [{ where: 'line 2' }];

    for (const dryRun of [true, false])
      expect(await load(records, { dryRun })).toMatchObject({ imported: 2 - dropped.length, dropped });

    expect(await world.live()).toHaveLength(2 - dropped.length);
    await expectNoChange(records);
  });

  test('each run of an agent without a user keeps its own copy', async () => {
    const { imported, dropped } = await load(['r1', 'r2'].map((run_id) => ({ memory: BERLIN, agent_id: 'a', run_id })));

    expect([imported, dropped.length]).toEqual(world.shape === 'own' ? [2, 0] : [1, 1]);
  });

  const note = { content: BERLIN, source_ref: 'project:a' };
  const rule = { content: BERLIN, source_ref: 'project:b', category: 'gate-rules' };
  const categories = async () => (await world.live()).map((row) => `${row.source_ref} ${row.category}`).toSorted();

  test.each([
    ['one file', [[note, rule]], 'project:b gate-rules'],
    ['two files', [[note], [rule]], 'project:a general'],
  ])('no category crosses projects in %s', async (_, files, stays) => {
    let report: object;
    for (const records of files) report = await load(records);

    const isOwn = world.shape === 'own';
    expect(await categories()).toEqual(isOwn ? ['project:a general', 'project:b gate-rules'] : [stays]);
    expect(report).toMatchObject({ dropped_by_index: isOwn ? 0 : 1 });
    await expectNoChange(files.at(-1));
  });

  test.each([
    ['protected category', { category: 'preferences' }, { category: 'guidelines' }, { category: 'guidelines' }],
    ['agent', { agent_id: 'cook' }, { agent_id: 'clerk' }, { agent: 'from:agent:clerk' }],
  ])('a copy for another %s of one project is named', async (_, first, second, named) => {
    const records = [first, second].map((fields) => ({ ...note, ...fields }));

    expect(await load(records)).toMatchObject({ imported: 1, dropped: [{ where: 'line 2', ...named }] });

    expect(await load([records[1]])).toMatchObject({ dropped: [named] });
  });

  test.each([{}, { id: X }])('an undated copy %j counts as a use, once', async (id) => {
    await load([{ id: X, content: BERLIN, created_at: month(1) }]);
    const records = [{ ...id, content: BERLIN }, ...Array(1000).fill({ content: OSLO }), note];

    await load(records);

    expect(await memoryOf({ id: X })).toMatchObject({ createdAt: +month(1), activeAt: expect.closeTo(Date.now(), -6) });
    await expectNoChange(records);
  });

  test.each([
    ['pinned', { pinned: true }, false],
    ['newer', { id: X, created_at: month(6) }, false],
    ['undated', { created_at: null }, true],
  ])('a copy that is %s brings back a text that aged out, but none that was deleted', async (_, fields, hard) => {
    const old = [BERLIN, LISBON].map((content, n) => ({ id: [X, Y][n], content, created_at: month(2) }));
    await load(old);
    await world.update({ id: Y }, { deleted_at: new Date() });
    const steps = [{ action: 'retire', memory: await memoryOf({ id: X }) }];
    await applyByHand(await world.context(), 'reindex', [{ kind: 'archive', reason: 'idle', steps }]);
    if (hard) await world.query('delete from memory_documents');
    await expectNoChange([...old, { content: BERLIN, created_at: month(1) }]);
    const records = [BERLIN, LISBON].map((content) => ({ content, created_at: month(1), ...fields }));
    if (fields.id) records[1].id = Y;

    expect(await load(records)).toMatchObject({ imported: 1, added_beside: 0, deleted_earlier: 1 });

    expect(await texts()).toEqual([BERLIN]);
    await expectNoChange(records);
  });

  test("a new text brings its own category and tags, and leaves a person's", async () => {
    const uses = (editor, category, n) => ({
      ...mem0(`Uses ${editor}`, n),
      categories: [category],
      metadata: { editor },
    });
    await load([uses('vim', 'tools', 1)]);
    await world.query(`update memory_documents set tags = tags || '{mine}'`);
    await load(await exportAll());

    const report = await load([{ ...uses('emacs', 'hobby', 2), updated_at: new Date() }]);

    expect(await world.live()).toMatchObject([{ category: 'hobby', tags: ['mine', 'hobby', 'editor:emacs'] }]);
    await world.undo(report);
    expect(await world.live()).toMatchObject([{ category: 'tools', tags: ['mine', 'tools', 'editor:vim'] }]);
  });

  const older = { content: BERLIN, created_at: month(1), shown_count: 5 };
  const later = {
    content: BERLIN,
    created_at: month(6),
    last_shown_at: month(9),
    pinned: true,
    category: 'preferences',
  };
  const joined = {
    created_at: month(6),
    last_shown_at: month(9),
    shown_count: 5,
    tags: ['pinned'],
    category: 'preferences',
  };

  test.each([
    ['first', [later, older]],
    ['last', [older, later]],
    ['in another batch', [older, ...Array(1000).fill({ content: OSLO }), later]],
  ])('of copies in a file, the date, use and protection stay when they come %s', async (_, records) => {
    expect(await load(records)).toMatchObject({ run_id: null, past_stale_age: 0 });

    expect((await world.live())[0]).toMatchObject({ ...joined, updated_at: month(6) });
    await expectNoChange(records);
  });

  test('a stored memory gains them from a copy, in a change that can be undone and stays undone', async () => {
    const stored = await world.add(BERLIN, { created_at: month(1), updated_at: month(1), shown_count: 5 });
    const { createdAt, activeAt, lastShownAt, tags, category } = await memoryOf(stored);

    const report = await load([later]);

    expect(report).toMatchObject({ exact_copies: 1, updated_from_copies: 1 });
    expect(await world.live()).toMatchObject([joined]);
    expect((await memoryOf(stored)).activeAt).toBe(+month(6));
    await expectNoChange([later]);
    await world.undo(report);
    expect(await memoryOf(stored)).toMatchObject({ createdAt, activeAt, lastShownAt, tags, category });
    await expectNoChange([later]);
  });

  test.each([
    ['a UUID', mem0(BERLIN), mem0(LISBON, 2)],
    ['another id', mem0(BERLIN, null, 'm-1'), mem0(LISBON, 2, 'm-1')],
    ['a number and the same creation', mem0(BERLIN, null, 7), mem0(LISBON, 2, 7)],
    ['an id and no dates', { id: 'm-1', memory: BERLIN }, { id: 'm-1', memory: LISBON }],
  ])('a new text under %s is a journaled edit', async (_, first, second) => {
    await load([first]);
    const [{ id }] = await world.live();
    expect(await load([second], { dryRun: true })).toMatchObject({ edited: 1, run_id: null });
    await world.query('delete from cems_last_imports');

    const report = await load([second]);

    expect(await world.live()).toMatchObject([{ id, content: LISBON }]);
    expect(await world.query('select from cems_last_imports')).toHaveLength(1);
    await expectNoChange([first]);
    await expectNoChange([second]);
    await world.undo(report);
    expect(await texts()).toEqual([BERLIN]);
    await expectNoChange([second]);
  });

  test('the row numbers of two files name different memories', async () => {
    for (const content of [BERLIN, LISBON]) await load([{ id: 1, content }]);

    expect(await texts()).toEqual([BERLIN, LISBON]);
  });

  test('the latest text wins in any order of files, even one that was said before', async () => {
    await load([mem0(BERLIN, 2)]);
    await load([mem0(LISBON, 4)]);
    expect(await load([mem0(OSLO, 3)])).toMatchObject({ outdated: 1 });
    expect(await texts()).toEqual([LISBON]);

    await load([mem0(BERLIN, 5)]);

    expect(await texts()).toEqual([BERLIN]);
    await expectNoChange([mem0(LISBON, 4)]);
  });

  test("the store's own old export does not take back a later import", async () => {
    await load([mem0(BERLIN)]);
    await world.update({ id: X }, { shown_count: 1 });
    const backup = await exportAll();
    await load([mem0(LISBON, 2)]);

    await expectNoChange(backup);
  });

  test("an export puts no old text over its owner's edit, and takes an edit made in the file", async () => {
    const [edited] = [await world.add(BERLIN), await world.add(OSLO)];
    const backup = await exportAll();
    await world.edit(edited, LISBON);
    await expectNoChange(backup);

    await load([backup[0], { ...backup[1], content: 'Lives in Bergen' }]);

    expect(await texts()).toEqual(['Lives in Bergen', LISBON]);
  });

  async function mergeWithCopy(days, hard = false) {
    const [{ vector }] = await world.query('select embedding::text::json as vector from memory_chunks');
    await world.add(`${BERLIN}.`, { user: 'default', days, vector });
    expect((await world.consolidate({ fullSweep: true, hard })).results.duplicates_merged).toBe(1);
  }

  test.each([
    ['pinned', async () => setPinned(await world.context(), [X], 'pin')],
    ['edited by a person', () => world.edit({ id: X }, OSLO)],
    ['merged away', () => mergeWithCopy(5000)],
    ['merged away and destroyed', () => mergeWithCopy(5000, true)],
    ['the survivor of a merge', () => mergeWithCopy(1)],
    ['the only copy of two ids', () => load([mem0(BERLIN, null, Y)])],
  ])('once a memory is %s, an old file changes nothing, and a new text is added beside it', async (_, act) => {
    await load([mem0(BERLIN)]);
    await act();
    const before = await texts();
    await expectNoChange([mem0(BERLIN)]);

    expect(await load([mem0(LISBON, 2)])).toMatchObject({ imported: 1, added_beside: 1 });

    expect(await texts()).toEqual([...before, LISBON].toSorted());
    await expectNoChange([mem0(LISBON, 2)]);
    await load([mem0('Lives in Porto', 3)]);
    expect(await texts()).toEqual([...before, 'Lives in Porto'].toSorted());
  });

  test.each([
    ['trade texts', LISBON, BERLIN],
    ['pass a text on', LISBON, OSLO],
    ['pass a text back', OSLO, BERLIN],
    ['come to agree', LISBON, LISBON],
    ['both move', OSLO, OSLO],
  ])('two ids that %s leave just what the later file says', async (_, x, y) => {
    await load([mem0(BERLIN), mem0(LISBON, null, Y)]);
    const records = [mem0(x, 2), mem0(y, 2, Y)];

    await load(records);

    expect(await texts()).toEqual([...new Set([x, y])].toSorted());
    await expectNoChange(records);
  });

  test('a new id may say what another no longer does', async () => {
    await load([mem0(BERLIN)]);
    await load([mem0(LISBON, 2)]);

    await load([mem0(BERLIN, 3, Y)]);

    expect(await texts()).toEqual([BERLIN, LISBON]);
  });

  test("another tool's memories have no recorded use, even after export and import", async () => {
    const report = await load([mem0(BERLIN), { id: Y, text: OSLO, created_at: month(2) }]);
    const backup = await exportAll();
    await expectNoChange(backup);
    await world.query('delete from users');

    expect([report.past_stale_age, (await load(backup)).past_stale_age]).toEqual([1, 1]);

    expect(await memoryOf({ id: X })).toMatchObject({
      useRecorded: false,
      lastShownAt: expect.closeTo(Date.now(), -6),
    });
    expect(await memoryOf({ id: Y })).toMatchObject({ useRecorded: true, lastShownAt: null });
  });

  test('an export with the tags of 1,100 merged copies imports', async () => {
    const tags = Array.from({ length: 1100 }, (_, n) => `ticket:${n}`);
    await world.add(BERLIN, { tags });
    const backup = await exportAll();
    await world.query('delete from users');

    await load(backup);

    expect(await world.live()).toMatchObject([{ tags }]);
  });
});
