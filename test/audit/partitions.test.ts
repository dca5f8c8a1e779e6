import { expect, test } from 'vitest';
import { BlockedDuplicateCounter } from '../../src/rules/partition-keys.ts';
import { APPLICATIONS, mem0 } from '../sources/applications.ts';
import { describeSites, SWEEP } from '../sources/site.ts';
import { COPY, OTHER } from '../sources/texts.ts';
import { jsonOf } from '../support/cli.ts';
import { describeBothShapes } from '../support/world.ts';

const NIGHTLY = ['maintenance', '--job', 'consolidation'];

test.each([
  [[{ run: '1' }, { run: '2' }, {}], { run: 2 }],
  [
    [
      { run: '1', at: '1' },
      { run: '2', at: '2' },
    ],
    { 'at + run': 1 },
  ],
  [
    [
      { run: '1', agent: 'a' },
      { run: '2', agent: 'a' },
      { run: '2', agent: 'b' },
    ],
    { agent: 1, run: 1 },
  ],
  [
    [
      { run: '1', agent: 'a' },
      { run: '2', agent: 'a' },
      { run: '3', agent: 'b' },
    ],
    { 'agent + run': 1, run: 1 },
  ],
])('copies in the partitions %j are blocked by %j', (partitions, expected) => {
  const counter = new BlockedDuplicateCounter();
  counter.addText(partitions.map((keys) => new Map(Object.entries(keys))));

  expect(Object.fromEntries(counter.getCounts().map(({ key, count }) => [key, count]))).toEqual(expected);
});

describeSites('partition keys', [mem0(true), mem0(false)], (site) => {
  test('one sentence under three run_ids is reported by the audit, a dry run and a run', async () => {
    for (const run_id of ['a', 'b', 'c']) await site.add(COPY, { extra: { run_id, note: 'x=y '.repeat(60) } });
    await site.add(COPY, { owner: 'bob', extra: { run_id: 'd' } });
    await site.add(OTHER, { extra: { role: 'user' } });
    await site.query(`update ${site.application.table} set vector = null where payload->>'user_id' = 'bob'`);

    const report = await site.json(['audit']);
    const { stdout } = await site.cems(['audit']);
    await site.query(`delete from ${site.application.table} where vector is null`);

    expect(report).toMatchObject({ copies: 0, blocked_duplicates: [{ key: 'run_id', count: 2 }] });
    expect(report.coverage).toEqual({
      ...{ unit: 'rows', total: 5, compared: 3 },
      skipped: { 'raw chat turns': 1, 'without a usable vector': 1 },
    });
    expect(stdout).toContain('2 duplicates are kept apart by `run_id`');
    expect(stdout).not.toMatch(/None:.*(copies|pairs)/);
    for (const args of [[...SWEEP, '--dry-run'], NIGHTLY]) {
      const { stdout } = await site.cems(args);
      expect(stdout).toContain('2 duplicates are kept apart by `run_id`');
      expect(stdout).not.toContain('no pair');
    }
    expect((await site.json(NIGHTLY)).results).not.toHaveProperty('duplicates_blocked');
  });

  test('a run sums the duplicates of all users, and names the key where paraphrases were not compared', async () => {
    for (const run_id of ['a', 'b']) {
      for (const owner of ['ada', 'bob']) await site.add(COPY, { owner, extra: { run_id } });
      await site.add(`${OTHER} Said in run ${run_id}.`, { owner: 'cy', extra: { run_id } });
    }

    expect((await site.sweep()).notes.toSorted()).toEqual([
      '1 user with nothing to judge within a partition; memories that differ in `run_id` were not compared with each other',
      '2 duplicates are kept apart by `run_id`',
    ]);
  });

  test('"no pair" is still said of a user with one partition', async () => {
    await site.addAll([COPY, OTHER]);

    expect((await site.sweep()).notes).toEqual(['1 user with no pair similar enough to need a verdict']);
    expect((await site.cems(['audit'])).stdout).toMatch(/None: copies, similar pairs/);
  });
});

describeSites('a partition key', APPLICATIONS, (site) => {
  test('has the same name in the audit and in a run, and the audit makes no request', async () => {
    for (const topic of ['home', 'work']) await site.add(COPY, { topic });

    expect((await site.json(['audit'])).blocked_duplicates).toEqual([{ key: 'topic', count: 1 }]);
    expect(site.provider.requests).toEqual([]);
    expect((await site.sweep()).notes).toContain('1 duplicate is kept apart by `topic`');
  });
});

describeBothShapes('partition keys', (world) => {
  test('project and scope are named', async () => {
    await world.add('Deploy from trunk', { project: 'project:shop' });
    await world.add('Deploy from trunk.', { project: 'project:blog' });
    await world.add('Use tabs');
    await world.add('use tabs', { scope: 'shared' });

    expect(jsonOf(await world.cems(['audit', '--json'])).blocked_duplicates).toEqual([
      { key: 'project', count: 1 },
      { key: 'scope', count: 1 },
    ]);
    expect((await world.consolidate()).notes).toEqual([
      '1 duplicate is kept apart by `project`',
      '1 duplicate is kept apart by `scope`',
    ]);
  });
});
