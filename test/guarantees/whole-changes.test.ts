import { expect, test } from 'vitest';
import { jsonOf } from '../support/cli.ts';
import { COPIES, MERGED, PARAPHRASES, paraphrases } from '../support/examples.ts';
import { hold } from '../support/hold.ts';
import { describeStores } from '../support/world.ts';

describeStores('whole or not at all', (world) => {
  test('a merge whose last write fails leaves no trace, and is made by the next run', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    const before = await world.snapshot();
    await world.query(`alter table memory_chunks add constraint refuse_merge check (content <> '${MERGED}')`);

    const report = await world
      .consolidate()
      .finally(() => world.query('alter table memory_chunks drop constraint refuse_merge'));

    expect(report).toMatchObject({ success: false, results: { duplicates_merged: 0 } });
    expect(await world.snapshot()).toEqual(before);
    await world.consolidate();
    expect(await world.texts()).toEqual([MERGED]);
  });

  test('no transaction is open while a model answers', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    const open = [];
    world.provider.intercept = async () => {
      // On the embedded store's one connection, this query would wait for ever behind an open transaction.
      open.push(
        ...(await world.query(
          `select query from pg_stat_activity where datname = current_database() and state = 'idle in transaction'`,
        )),
      );
    };

    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
    expect(open).toEqual([]);
  });

  test('after kill -9 the store is sound, the run shows as interrupted, and a rerun finishes the work', async () => {
    await world.pair(...COPIES, 0.99);
    await world.pairs(10, paraphrases, 0.9);
    const merging = hold(world.provider, 'merge_memories');
    const { child, finished } = await world.startCems(['maintenance', '--job', 'consolidation']);
    await merging.reached;

    child.kill('SIGKILL');
    await finished;
    merging.release();

    await world.expectSound();
    expect((await world.texts()).filter((text) => text.startsWith('Pump'))).toHaveLength(20);
    await world.passDays(1);
    expect(jsonOf(await world.cems(['status', '--json'])).jobs[0].last_run.status).toBe('interrupted');
    expect((await world.consolidate()).exit_code).toBe(0);
    expect(await world.texts()).toHaveLength(11);
  });

  test('an aborted run stops without waiting for the model, and frees its user', async () => {
    await world.pair(...PARAPHRASES, 0.9);
    const judging = hold(world.provider, 'judge_pairs');
    const controller = new AbortController();
    const run = world.consolidate({ signal: controller.signal });
    await judging.reached;

    controller.abort();

    expect((await run).success).toBe(false);
    expect(await world.texts()).toEqual(PARAPHRASES);
    judging.release();
    expect((await world.consolidate({ waitSeconds: 0 })).results.duplicates_merged).toBe(1);
  });
});
