// What every adapter must do.

import { expect, test } from 'vitest';
import { expectFailure } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { failAfterStatements } from '../support/statement-faults.ts';
import { APPLICATIONS } from './applications.ts';
import { FILES } from './file-site.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, HALVES, judgeHalves, MERGED, OTHER, WIDE } from './texts.ts';

describeSites('the contract of a source', [...APPLICATIONS, ...FILES], (site) => {
  const { application } = site;
  /** Two halves of a fact, three copies of another, and a bystander. */
  async function seed() {
    site.provider.judge = judgeHalves;
    const [first, second] = [await site.add(HALVES[0], { days: 9 }), await site.add(HALVES[1], { days: 4 })];
    return { first, second, copies: await site.addAll([COPY, COPY, COPY]), other: await site.add(OTHER) };
  }

  /** An item must be absent from its file for 30 days. A row's tombstone expires at the next run. */
  async function expireTombstones() {
    await site.json(['status']);
    if (application.file) await site.passDays(31);
    await site.sweep(WIDE);
  }

  test('merges in place, as the application would have written it, and undoes that to the byte', async () => {
    const { first, second } = await seed();
    const before = await site.dump();

    const planned = await site.json([...SWEEP, '--dry-run'], WIDE);
    expect(await site.dump()).toEqual(before);
    const { run_id, results } = await site.sweep(WIDE);
    expect([planned.results.duplicates_merged, results.duplicates_merged]).toEqual([3, 3]);
    expect(await site.texts()).toEqual([OTHER, MERGED, COPY]);
    await site.expectSound();
    if (application.isDated) expect((await site.rows()).find(({ id }) => id === first.id).date).toEqual(second.date);

    site.provider.requests = [];
    expect((await site.sweep(WIDE)).results.duplicates_merged).toBe(0);
    expect(site.provider.requests).toEqual([]);

    const undo = await site.json(['undo', run_id]);
    expect(await site.dump()).toEqual(before);
    expect((await site.sweep(WIDE)).results.duplicates_merged).toBe(0);
    await site.json(['undo', undo.run_id]);
    expect(await site.texts()).toEqual([OTHER, MERGED, COPY]);
    await site.expectSound();
  });

  test('compares nothing across a wall', async () => {
    for (const place of [{}, { owner: 'bob' }, { topic: 'work' }, { topic: 'home' }]) await site.add(COPY, place);
    await site.add(HALVES[0], { topic: 'work' });
    await site.add(HALVES[1], { topic: 'home' });
    const before = await site.dump();

    await site.json(['maintenance', '--job', 'all', '--full-sweep'], WIDE);

    expect(site.asked()).toEqual([]);
    expect(await site.dump()).toEqual(before);
  });

  test.each([
    ['edits the survivor', ({ first }) => site.edit(first, 'Billing has moved.'), ['Billing has moved.', HALVES[1]]],
    ['edits the other', ({ second }) => site.edit(second, 'Billing has moved.'), ['Billing has moved.', HALVES[0]]],
    ['deletes one', ({ second }) => site.remove(second), [HALVES[0]]],
  ])('loses the race when the application %s', async (_, act, left) => {
    const memories = await seed();
    site.provider.intercept = async ({ task }) => void (task === 'merge_memories' && (await act(memories)));

    const { results } = JSON.parse((await site.cems([...SWEEP, '--json'], WIDE)).stdout);

    expect(results.changes_dropped).toBe(1);
    expect(await site.texts()).toEqual([OTHER, COPY, ...left].sort());
    await site.expectSound();
  });

  test('loses nothing if it dies at any statement, and can then undo all that it did', async () => {
    await seed();
    const before = await site.dump();
    const stride = serverUrl ? 3 : 8;
    let deaths = 0;
    for (let lifetime = 5 + (application.name.length % stride), died = true; died; lifetime += stride) {
      await site.shared.store.open();
      died = await failAfterStatements(lifetime, () => site.cems(SWEEP, WIDE));
      deaths += Number(died);
      const words = (await site.texts()).join(' ');
      for (const word of ['zeppelin', 'walrus', 'holidays', 'kitchen']) expect(words).toContain(word);
      if ((await site.mirrors()).length > 0)
        await site.inMirror(
          'with locks as (delete from mirror.cems_locks) update mirror.cems_runs set finished_at = now(), status = $$failed$$',
        );
    }
    expect(deaths).toBeGreaterThan(4);
    await site.sweep(WIDE);
    expect(await site.texts()).toEqual([OTHER, MERGED, COPY]);

    for (const { id, changes } of (await site.json(['runs'])).runs) if (changes > 0) await site.json(['undo', id]);
    expect(await site.dump()).toEqual(before);
  });

  test.runIf(serverUrl)('finishes after a real kill', async () => {
    await seed();
    Object.assign(site.env, WIDE);
    const { child, finished } = await site.startCems(SWEEP);
    site.provider.intercept = ({ task }) => void (task === 'check_claims' && child.kill('SIGKILL'));
    expect((await finished).signal).toBe('SIGKILL');
    site.provider.intercept = undefined;
    await site.passDays(1);

    await site.sweep();
    expect(await site.texts()).toEqual([OTHER, MERGED, COPY]);
  });

  test('forgets a deleted row, with all that was merged into it', async () => {
    const { first } = await seed();
    const { run_id } = await site.sweep(WIDE);
    expect(await site.tablesHolding('walrus')).toContain('cems_saved');

    await site.remove({ ...first, text: MERGED });
    await expireTombstones();

    for (const word of ['zeppelin', 'walrus']) expect(await site.tablesHolding(word)).toEqual([]);
    await site.cems(['undo', run_id]);
    expect(await site.texts()).toEqual([OTHER, COPY, COPY, COPY]);
  });

  test('forgets an owner whose rows have all gone, retired ones included', async () => {
    await site.add(OTHER);
    const [, kept] = await site.addAll(['Quillon keeps 2 llamas at the farm.', 'Quillon keeps 3 llamas at the farm.'], {
      owner: 'quillon',
    });
    await site.sweep(WIDE);
    const [conflict] = (await site.json(['conflicts'])).conflicts;
    await site.json(['resolve', conflict.id, conflict.doc_a_content === kept.text ? 'keep_a' : 'keep_b']);
    expect(await site.texts()).toEqual([OTHER, kept.text]);

    await site.remove(kept);
    await expireTombstones();

    for (const word of ['llamas', 'quillon']) expect(await site.tablesHolding(word)).toEqual([]);
  });

  test("stops during the application's reset, and forgets all after the wait", async () => {
    await seed();
    await site.sweep(WIDE);

    await site.drop();
    expectFailure(await site.cems(SWEEP), 3, /being reset/, /cems purge/);
    await site.reset();
    await site.add('A fresh start.', { topic: 'news' });
    await site.sweep(WIDE);
    expect(await site.tablesHolding('walrus')).not.toEqual([]);

    await site.passDays(application.file ? 31 : 8);
    await site.sweep(WIDE);
    for (const word of ['walrus', 'holidays']) expect(await site.tablesHolding(word)).toEqual([]);
    expect(await site.texts()).toEqual(['A fresh start.']);
  });

  test('keeps what it retired for 30 days, or from a file until that is set', async () => {
    await site.add(COPY);
    await site.json(['status']);
    await site.add(COPY.replace('.', '!'));
    await site.sweep();
    await site.passDays(29);
    await site.sweep();
    expect(await site.tablesHolding('holidays!')).toContain('cems_saved');

    await site.passDays(2);
    if (application.file) expect((await site.sweep()).results.retired_expired).toBeUndefined();
    const env = application.file ? { CEMS_KEEP_RETIRED_DAYS: '30' } : {};
    expect((await site.sweep(env)).results.retired_expired).toBe(1);
    expect(await site.tablesHolding('holidays!')).toEqual([]);
    expect(await site.texts()).toEqual([COPY]);
  });

  test('is audited without a trace, and detached without one', async () => {
    await seed();
    const before = await site.dump();
    expect(await site.json(['audit'], WIDE)).toMatchObject({
      memories: 6,
      copies: 2,
      similar_pairs: 1,
      broken_vectors: 0,
    });
    expect([await site.mirrors(), await site.dump(), site.asked()]).toEqual([[], before, []]);

    await site.sweep(WIDE);
    const swept = await site.dump();
    expectFailure(
      await site.cems(['detach']),
      2,
      /2 changes can then no longer be undone, 3 retired memories/,
      /--yes/,
    );
    await site.json(['detach', '--yes']);
    expect([await site.mirrors(), await site.dump()]).toEqual([[], swept]);
  });
});
