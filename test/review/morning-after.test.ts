import { expect, test } from 'vitest';
import { expectFailure, jsonOf } from '../support/cli.ts';
import { CONFLICT, COPIES } from '../support/examples.ts';
import { connectMcp } from '../support/servers.ts';
import { describeStores } from '../support/world.ts';

const NO_MODEL = { env: { OPENAI_BASE_URL: undefined } };
const HALVES = [
  'The export runs nightly on staging with zeppelin packing.',
  'The export runs nightly on staging with walrus retries.',
];

describeStores('the morning after', (world) => {
  const json = async (...args) => jsonOf(await world.cems([...args, '--json']));
  const halves = () => {
    world.provider.judge = (a) => (HALVES.includes(a) ? 'duplicate' : undefined);
    return world.pair(...HALVES, 0.9);
  };
  /** Each has a side of 2 and a newer one of 3. */
  async function conflicts(count, options = {}) {
    for (let n = 0; n < count; n++) {
      const name = `${options.project ?? options.user ?? 'cache'}-${'abcdefghij'[n]}`;
      const older = await world.add(`The ${name} pool has 2 nodes.`, { days: 6, ...options });
      await world.add(`The ${name} pool has 3 nodes.`, { near: older, cosine: 0.9, ...options });
    }
  }

  test('the digest fits one screen, leads with a rewrite, and is not buried by decisions', async () => {
    await world.pairs(40, (n) => [`Note ${n} stands.`, `note ${n} stands`], 0.99);
    const [[first]] = [await halves(), await conflicts(8)];
    const night = await world.consolidate();
    for (const { id } of (await json('conflicts')).conflicts) await json('resolve', id, 'dismiss');
    await world.consolidate({ dryRun: true });

    const { stdout } = await world.cems(['runs', 'last'], { env: { COLUMNS: '80' } });
    const { run_id, digest } = await json('runs', 'last');

    expect([run_id, digest.riskiest[0].memories[0].id]).toEqual([night.run_id, first.id]);
    expect(digest.kinds.map(({ label, count }) => `${count} ${label}`)).toEqual([
      '1 merged into a new text',
      '8 conflicts found',
      '40 copies merged',
    ]);
    expect(stdout.split('\n').length).toBeLessThanOrEqual(24);
    expect(stdout).toMatch(/Most worth a look\n\w+ merge 0.900 .*\n {2}- .*zeppelin/);
    const { runs } = await json('runs', '--limit', '7');
    expect([runs.at(-1).id, runs.at(-2).left_out]).toEqual([night.run_id, 3]);
    expect((await json('runs', '--job', 'resolve')).runs).toHaveLength(8);
    await world.passDays(2);
    expect([
      (await json('runs', '--since', '1d')).runs.length,
      (await json('runs', '--since', '3d')).runs.length,
    ]).toEqual([0, 7]);
    expectFailure(await world.cems(['runs', '--since', '2027-02-30']), 2, /must be a date/);
  });

  test('one change is undone and stays so, until --retry has it decided afresh', async () => {
    await Promise.all([halves(), world.pair(...COPIES, 0.99), world.pair(...CONFLICT, 0.9)]);
    await world.consolidate();
    const [merge, conflict] = (await json('runs', 'last')).digest.riskiest;

    for (const { id } of [merge, conflict]) expect((await json('undo', id.slice(0, 8))).undone).toBe(1);
    await world.consolidate({ fullSweep: true });
    expect([await world.live(), await world.conflicts()].map(({ length }) => length)).toEqual([5, 0]);

    for (const { id } of [merge, conflict]) await json('undo', id, '--retry');
    const { results } = await world.consolidate();
    expect(results).toMatchObject({ duplicates_merged: 1, conflicts_found: 1, llm_classifications: 2 });
  });

  test('keep_newer decides many as one run, within its filters and after a confirmation', async () => {
    await conflicts(3, { project: 'project:shop' });
    await conflicts(2, { user: 'bob' });
    await world.pair(...CONFLICT, 0.9, { project: 'project:shop' });
    await world.consolidate();
    const before = await world.texts();
    const args = ['resolve', '--all', 'keep_newer', '--project', 'shop'];

    expectFailure(await world.runCems(args), 2, /keep +The .* 3 nodes/, /retire the older side of 3 conflicts.*--yes/);
    const done = await json(...args, '--yes');

    expect(done).toMatchObject({ resolved: 3, undated: 1 });
    expect(await world.texts()).toEqual(before.filter((text) => !/shop.* 2 nodes/.test(text)));
    await json('undo', done.run_id);
    expect([await world.texts(), (await world.conflicts()).length]).toEqual([before, 6]);
    const sameMoment = (await json('conflicts')).conflicts.find(({ newer }) => !newer);
    expectFailure(await world.cems(['resolve', sameMoment.id, 'keep_older']), 1, /Neither side is known to be newer/);
  });

  test.each([
    ['keep_newer', 3],
    ['keep_older', 1],
  ])('%s leaves one of three states of a fact', async (resolution, left) => {
    const first = await world.add('The pool has 1 nodes.', { days: 6 });
    for (const count of [2, 3])
      await world.add(`The pool has ${count} nodes.`, { days: 6 - count, near: first, cosine: 0.93 });
    await world.consolidate();

    await json('resolve', '--all', resolution, '--yes');

    expect(await world.texts()).toEqual([`The pool has ${left} nodes.`]);
  });

  test('a bulk merge that changes the sides of later questions is no race', async () => {
    const first = await world.add('The pool has 1 nodes.', { days: 6 });
    for (const count of [2, 3, 4])
      await world.add(`The pool has ${count} nodes.`, { days: 6 - count, near: first, cosine: 0.96 });
    await world.consolidate(NO_MODEL);

    const { resolved, skipped } = await json('resolve', '--all', 'merge', '--kind', 'pair', '--yes');

    expect(resolved).toBeGreaterThan(0);
    expect(skipped).toEqual([]);
  });

  test('review counts, decides the rest at once but for what was skipped, and undoes even the last decision', async () => {
    await conflicts(5, { project: 'project:shop' });
    await conflicts(1, { user: 'bob' });
    await world.consolidate();
    const review = (input) => world.cems(['review', '--user', 'ada', '--kind', 'conflict'], { input });

    const { stdout } = await review('nsrnyuq');
    expect(stdout).toMatch(
      /^1 of 5 .*\(ada, project:shop\)[\s\S]* newer [\s\S]*3 of 5[\s\S]*older side of 3 conflicts[\s\S]*Undone/,
    );
    expect(await world.conflicts()).toHaveLength(5);

    expect((await review('rdyq')).stdout).toMatch(/4 decisions made. Nothing else waits/);
    expect(await world.conflicts()).toHaveLength(1);
  });

  test('an agent with no key decides the waiting pairs over MCP, and is shown no secret', async () => {
    const older = await world.add('Deploys need a review.', { days: 5 });
    await world.add('Every deploy needs a review.', { near: older, cosine: 0.95 });
    await world.pair('The password is sunflower.', 'The admin password is sunflower.', 0.9);
    await world.consolidate(NO_MODEL);
    const { tool } = await connectMcp(world, 'stdio');

    const listed = await tool('conflicts', { kind: 'pair' });
    await tool('resolve', { conflict_id: listed.pairs[0].id, resolution: 'keep_newer' });

    expect(listed.total_pairs).toBe(2);
    expect(JSON.stringify(listed)).not.toContain('sunflower');
    expect((await world.row(older)).deleted_at).not.toBeNull();
  });

  test('forget --matching takes its text literally, shows what it matched, and can be undone', async () => {
    const texts = ['100% of a_b.* passed', '100x of aab passed', 'Pinned: 100% of a_b.*'];
    await world.addAll(texts.slice(0, 2));
    await world.add(texts[2], { tags: ['pinned'] });
    const args = ['forget', '--matching', '0% of a_b.*'];

    const refused = await world.runCems(args);
    expectFailure(refused, 2, /ada: 100% of a_b\.\* passed\ncems: This would forget 1 memory/);
    const { run_id, spared } = await json(...args, '--yes');

    expect([await world.texts(), spared.length]).toEqual([texts.slice(1), 1]);
    await json('undo', run_id);
    expect(await world.texts()).toEqual(texts);
  });

  test('forgetting a merged source takes its words out of the survivor', async () => {
    const [, second] = await halves();
    await world.consolidate();

    await json('forget', second.id);
    expect(await world.texts()).toEqual([HALVES[0]]);

    await json('purge', '--older-than', '0', '--yes');
    expect(Object.values(await world.store.dump()).join()).not.toContain('walrus');
  });

  test.each([
    ['walrus', 0, []],
    ['zeppelin', 1, []],
    ['walrus', 0, ['--hard']],
    ['zeppelin', 1, ['--hard']],
  ])('forget --matching %s spares the fact that it was merged with (%i, %j)', async (word, spared, hard) => {
    await halves();
    await world.consolidate();

    const { run_id } = await json('forget', '--matching', word, '--yes', ...hard);

    expect(await world.texts()).toEqual([HALVES[spared]]);
    if (hard[0]) return expect(Object.values(await world.store.dump()).join()).not.toContain(word);
    await json('undo', run_id);
    expect((await world.texts()).join()).toMatch(/zeppelin.*walrus|walrus.*zeppelin/s);
  });

  test('forget --hard leaves the words in no table, and the other facts of a summary standing', async () => {
    await world.addAll(['Ada likes tea.', 'Ada rows.', 'Ada once met a walrus.', 'Ada owns a harp.'], { days: 100 });
    await world.consolidate({ job: 'summarization' });
    await halves();
    await world.consolidate();

    await json('forget', '--matching', 'walrus', '--hard', '--yes');

    expect(Object.values(await world.store.dump()).join()).not.toContain('walrus');
    for (const word of ['tea', 'rows', 'harp']) expect((await world.texts()).join()).toContain(word);
  });

  test('edit can be undone, takes back what was derived, and a purge clears the old words', async () => {
    const [met] = await world.addAll(['Ada once met a walrus.', 'Ada rows.', 'Ada owns a harp.'], { days: 40 });
    await world.consolidate({ job: 'summarization' });
    const edit = () => json('edit', met.id, '--text', 'Ada once met a seal.');

    const { run_id } = await edit();
    expect((await world.texts()).join()).not.toContain('walrus');
    await json('undo', run_id);
    expect((await world.row(met)).content).toBe(met.text);

    await edit();
    await json('purge', '--older-than', '30', '--yes');
    expect(Object.values(await world.store.dump()).join()).not.toContain('walrus');
  });

  test('a source that a redo retired is erased with its survivor', async () => {
    const [first] = await halves();
    await world.undo(await world.undo(await world.consolidate()));

    await json('forget', first.id, '--hard', '--yes');

    expect(Object.values(await world.store.dump()).join()).not.toContain('walrus');
  });
});
