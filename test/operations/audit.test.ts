import { expect, inject, onTestFinished, test } from 'vitest';
import { callCems, expectFailure, jsonOf } from '../support/cli.ts';
import { createDatabase } from '../support/database.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeBothShapes } from '../support/world.ts';

describeBothShapes('audit', (world) => {
  test('finds what is wrong, on one screen and with no secret, and a sweep then does what it said', async () => {
    await world.pairs(
      3,
      (n) => [`Deploy step ${'abc'[n - 1]} is manual.`, `deploy step ${'abc'[n - 1]} is manual`],
      0.99,
    );
    await world.pair('Never force-push.', 'never force-push', 0.99, { tags: ['pinned'] });
    await world.pair('The cache has 2 nodes.', 'The cache has 3 nodes.', 0.9, { days: 400 });
    await world.addAll(
      Array.from({ length: 12 }, (_, n) => `Heartbeat at 0${n}:15 on Monday: all ${n * 7} checks passed`),
    );
    const secret = await world.add('The staging password is sunflower');
    const noise = await world.add('Hm.', { noise_count: 2, relevant_count: 1 });
    await world.add('No direction.', { vector: Array(WIDTH).fill(0) });
    const before = await world.store.dump();

    const found = jsonOf(await world.cems(['audit', '--json']));
    const { stdout } = await world.cems(['audit'], { env: { COLUMNS: '80' } });

    expect(found).toMatchObject({
      ...{
        memories: 25,
        copies: 3,
        open_conflicts: 0,
        secrets: [secret.id],
        voted_noise: [noise.id],
        broken_vectors: 1,
      },
      ages: { week: 23, older: 2 },
      families: [{ count: 12, example: expect.stringMatching(/^Heartbeat at/) }],
    });
    expect(stdout + JSON.stringify(found)).not.toContain('sunflower');
    expect(stdout).toMatch(/Secrets +1 .*\n.* The ••• password is •••\n +cems forget/);
    expect(stdout.split('\n').length).toBeLessThanOrEqual(26);
    expect(Math.max(...stdout.split('\n').map(({ length }) => length))).toBeLessThanOrEqual(80);
    expect([await world.store.dump(), world.provider.requests]).toEqual([before, []]);

    const { results } = await world.consolidate({ fullSweep: true });
    expect([results.duplicates_merged, results.llm_classifications]).toEqual([found.copies, found.similar_pairs]);
    expect(jsonOf(await world.cems(['audit', '--json']))).toMatchObject({
      copies: 0,
      similar_pairs: 0,
      open_conflicts: 1,
    });
  });
});

test("neither an audit nor a detach leaves anything in a server's database", async () => {
  const database = await createDatabase(inject('templates').older);
  onTestFinished(database.drop);
  const objects = () =>
    database.execute(`select relname from pg_class where relnamespace = 'public'::regnamespace
      union all select proname from pg_proc where proname like 'cems%' order by 1`);
  const cems = (...args) => callCems([...args, '--json'], database);
  const before = await objects();

  expect(jsonOf(await cems('audit')).memories).toBe(0);
  expect(await objects()).toEqual(before);

  jsonOf(await cems('init'));
  jsonOf(await cems('detach', '--yes'));
  expect(await objects()).toEqual(before);
});

test('detach does not take a store that cems created', async () => {
  const database = await createDatabase(inject('templates').own);
  onTestFinished(database.drop);
  expectFailure(await callCems(['detach', '--yes'], database), 1, /cems created this store/);
});
