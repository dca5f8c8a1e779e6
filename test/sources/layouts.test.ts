import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { expectFailure } from '../support/cli.ts';
import { createOnServer, runOnServer, serverUrl, uniqueName } from '../support/database.ts';
import { langChainJs, langChainV1, langGraph, mapped, mem0 } from './applications.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, HALVES, judgeHalves, MERGED, WIDE } from './texts.ts';

/** The command stops with one message, and every row stays. */
async function expectRefusal(site, args, env, ...patterns) {
  const before = await site.dump();
  const outcome = await site.cems(args, env);
  expectFailure(outcome, 2, ...patterns);
  expect(outcome.stderr.trimEnd().split('\n')).toHaveLength(1);
  expect(await site.dump()).toEqual(before);
}

describeSites('naming a source', [mem0(true)], (site) => {
  test('names the setting for what the database holds instead', async () => {
    await expectRefusal(site, SWEEP, { CEMS_SOURCE: 'langgraph' }, /layout of langgraph\. Set CEMS_SOURCE=mem0\./);
    const { findings } = JSON.parse((await site.cems(['doctor', '--json'], { CEMS_SOURCE: '' })).stdout);
    expect(findings.find(({ check }) => check === 'source').remedy).toContain('CEMS_SOURCE=mem0');
    expectFailure(await site.cems(['status', '--source', 'zep']), 2, /--source must be mem0/);
  });

  test('chooses none of two candidates, and gives each its own mirror', async () => {
    await site.addAll([COPY, COPY]);
    await site.query('create table second as table mem0');
    await site.query('create table mem0migrations (like mem0)');
    await expectRefusal(site, SWEEP, {}, /Set CEMS_SOURCE=mem0:mem0 or CEMS_SOURCE=mem0:second\./);

    const { stdout } = await site.cems([...SWEEP, '--source', 'mem0:second']);

    expect(stdout).toMatch(/cems undo \w+ --source mem0:second/);
    expect([(await site.query('table second')).length, (await site.rows()).length]).toEqual([1, 2]);
    expect((await site.json(['status', '--source', 'mem0:public.mem0'])).memories.live).toBe(2);
    expect(await site.mirrors()).toHaveLength(2);
  });

  test('stops at a change of shape until it is told to go on, and then takes a new column for a wall', async () => {
    await site.addAll([COPY, COPY]);
    const { run_id } = await site.sweep();
    await site.add(COPY);
    await site.query('alter table mem0 add tenant serial');
    await expectRefusal(site, SWEEP, {}, /mem0\.tenant was absent, and is int4/, /cems init/);

    await site.json(['init']);

    expect((await site.sweep()).results.duplicates_merged).toBe(0);
    expectFailure(await site.cems(['undo', run_id]), 3, /columns have changed/);
  });

  test('refuses a table whose rows others point to, and additions', async () => {
    await expectRefusal(site, ['add', 'A fact.'], {}, /Only its own application adds/);
    await site.query('create table votes (id uuid references mem0 on delete cascade)');
    await expectRefusal(site, SWEEP, {}, /foreign key of public\.votes/);
  });

  test('empties the mirror of a table that stays away for a week', async () => {
    await site.add(COPY);
    await site.sweep();
    await site.drop();
    await site.cems(SWEEP);
    await site.passDays(8);
    await site.cems(['status']);
    expect(await site.tablesHolding('holidays')).not.toEqual([]);

    await site.cems(SWEEP);

    expect(await site.tablesHolding('holidays')).toEqual([]);
    expect((await site.json(['detach', '--yes'])).removed).toHaveLength(1);
  });

  test('empties the mirror of a table that was replaced 30 days ago, and no other', async () => {
    await site.add(COPY);
    await site.query(`create table kept as select id, vector, payload || '{"data": "Ada rows."}' as payload from mem0`);
    await site.json(['status', '--source', 'mem0:kept']);
    await site.json(['status', '--source', 'mem0:mem0']);
    await site.query('create table successor (like mem0)');
    await site.query('drop table mem0');
    const holdingAfter = async (days) => {
      await site.passDays(days);
      await site.json([...SWEEP, '--source', 'mem0:successor']);
      return site.tablesHolding('holidays');
    };

    expect(await holdingAfter(0)).toContain('memory_documents');
    expect(await holdingAfter(29)).toContain('memory_documents');
    expect(await holdingAfter(2)).toEqual([]);
    expect(await site.tablesHolding('Ada rows.')).toContain('memory_documents');
  });

  test('carries the source into a schedule, without the jobs that it cannot run', async () => {
    const env = { CEMS_SOURCE: '', CEMS_SOURCE_OWNER: 'who 100%' };
    const { crontab } = await site.json(['schedule', 'cron', '--source', "langchain:Ada's"], env);
    expect(crontab.match(/(?<=--job )\w+/g)).toEqual(['consolidation', 'reconcile', 'reindex']);
    expect(crontab).toMatch(/CEMS_SOURCE_OWNER='who 100\\%' .* --source 'langchain:Ada'\\''s'\n/);
    const { units } = await site.json(['schedule', 'systemd'], { CEMS_SOURCE: 'table:map.json' });
    expect(units['cems@.service']).toContain(`--source "table:${site.directory}/map.json"`);
  });

  test.runIf(serverUrl)('tells a role what it lacks, and audits with the right to read alone', async () => {
    const [database, role] = [await createOnServer(), uniqueName()];
    onTestFinished(() => database.drop().then(() => runOnServer(serverUrl, `drop role ${role}`)));
    await database.execute(`create extension vector; ${site.application.ddl.join(';')}; create role ${role} login password 'p';
      insert into mem0 values (gen_random_uuid(), null, '{"data": "A fact.", "hash": ""}')`);
    const url = Object.assign(new URL(database.env.CEMS_DATABASE_URL), { username: role, password: 'p' }).href;
    const cems = (...args) => site.cems(args, { CEMS_DATABASE_URL: url });
    const follow = async (outcome) => database.execute(/Run (.*?)(?:, or|; "|;\n)/.exec((await outcome).stderr)[1]);

    expectFailure(await site.cems(['audit'], { CEMS_DATABASE_URL: url, CEMS_SOURCE: '' }), 2, /Set CEMS_SOURCE=mem0\./);
    await follow(cems('audit'));
    await database.execute(`alter role ${role} set default_transaction_read_only = on`);
    expect((await cems('audit')).stdout).toMatch(/^1 memory of 1 user/);
    await database.execute(`alter role ${role} reset all`);
    await follow(cems('status'));
    await follow(cems('status'));
    expect((await cems(...SWEEP)).code).toBe(0);

    await database.execute('alter table mem0 enable row level security');
    for (const command of ['audit', 'status']) expectFailure(await cems(command), 2, /Row-level security/);
    expect(
      await database.execute(
        `select from ${(await database.execute(`select nspname from pg_namespace where nspname ~ '^cems_'`))[0].nspname}.memory_documents`,
      ),
    ).toHaveLength(1);
  });
});

describeSites('LangGraph', [langGraph(true)], (site) => {
  test('compares the plain texts, and leaves alone what LangMem did not write as a memory', async () => {
    const values = [{ kind: 'Profile', content: { content: COPY } }, { content: { name: 'Ada' } }, { content: 7 }];
    for (const value of values) await site.addAll([COPY, COPY], { extra: { value } });
    await site.addAll([COPY, COPY], { extra: { ttl_minutes: 5, expires_at: new Date() } });
    await site.add(COPY, { id: 'default' });
    const { id } = await site.add(COPY);
    await site.query(
      `insert into store_vectors select prefix, key, 'tags', embedding from store_vectors where key = $1`,
      id,
    );
    await site.addAll([COPY, 'Tea.', 'Harps.']);
    const before = await site.dump();

    const { results } = await site.sweep({ CEMS_DEDUP_LLM_THRESHOLD: '0.5' });

    expect(results).toMatchObject({ memories_checked: 3, rows_left_alone: 10, llm_classifications: 0 });
    expect((await site.json(['audit'])).secrets_left_alone).toEqual([]);
    expect(await site.dump()).toEqual(before);
  });

  test('an audit finds a secret in a profile', async () => {
    const { id } = await site.add(COPY, { extra: { value: { kind: 'Profile', content: { password: 'Sunfl0wer!' } } } });
    expect((await site.json(['audit'])).secrets_left_alone).toEqual([expect.stringContaining(id)]);
  });

  test("an audit never gives a secret another namespace's id", async () => {
    const { id } = await site.add('Ada likes cats.');
    await site.add('The password is hunter2xyz', { id, owner: 'bob' });

    for (let pulls = 0; pulls < 2; pulls++)
      await site.cems(['forget', ...(await site.json(['audit'])).secrets, '--hard', '--yes']);

    expect(await site.texts()).toEqual(['Ada likes cats.']);
  });

  test('embeds a value as Python prints it', async () => {
    site.provider.judge = judgeHalves;
    await site.addAll([COPY, 'Tea.', 'Harps.']);
    await site.addAll(HALVES, { days: 9 });
    await site.query(
      `update store set value = value || '{"é": [1.0, "é"], "n": {"zz": null, "b": true}}' where value::text ~ 'billing'`,
    );

    await site.sweep(WIDE);

    expect(site.asked('embeddings').flatMap(({ input }) => input)).toContain(
      `{"content": {"content": "${MERGED}"}, "kind": "Memory", "n": {"b": true, "zz": null}, "é": [1.0, "é"]}`,
    );
  });

  test('merges copies in a store without an index and with no provider, and switches no model', async () => {
    await site.addAll([COPY, COPY]);
    await expectRefusal(site, ['maintenance', '--job', 'reindex', '--switch-model'], {}, /only a mem0 table/);
    await site.query('drop table store_vectors');
    await site.json(['init']);

    expect((await site.sweep({ OPENAI_BASE_URL: '' })).results.duplicates_merged).toBe(1);
  });
});

describeSites('LangChain', [langChainV1], (site) => {
  test('empties the mirror of a collection only when that has been gone for 30 days', async () => {
    await site.add(COPY);
    await site.json(['status']);
    await site.query(`insert into langchain_pg_collection values (gen_random_uuid(), 'other')`);
    async function holdingAfterAMonth() {
      await site.json([...SWEEP, '--source', 'langchain:other']);
      await site.passDays(31);
      await site.json([...SWEEP, '--source', 'langchain:other']);
      return site.tablesHolding('holidays');
    }
    expect(await holdingAfterAMonth()).toContain('memory_documents');

    await site.query(`delete from langchain_pg_collection where name = 'memories'`);

    expect(await holdingAfterAMonth()).toEqual([]);
  });

  test('works on one collection, in which nothing is newer', async () => {
    await site.query(`insert into langchain_pg_collection values (gen_random_uuid(), 'documents')`);
    const [{ uuid }] = await site.query(`select uuid from langchain_pg_collection where name = 'documents'`);
    await site.addAll([COPY, COPY], { extra: { collection_id: uuid } });
    await site.addAll([COPY, 'Ada keeps 2 llamas at the farm.']);
    await site.json(['status']);
    await site.passDays(9);
    await site.add('Ada keeps 3 llamas at the farm.');
    const before = await site.dump();

    const { results, notes } = await site.json(['maintenance', '--job', 'all', '--full-sweep'], WIDE);

    expect(results.reconcile).toMatchObject({ facts_superseded: 0, open_undated: 1 });
    expect(notes.join()).toMatch(/reflect: skipped: it writes new memories/);
    expect(await site.dump()).toEqual(before);
    await expectRefusal(site, ['maintenance', '--job', 'reflect'], {}, /cannot run on this source: it writes new/);
    await expectRefusal(
      site,
      SWEEP,
      { CEMS_SOURCE: 'langchain:x' },
      /langchain:documents or CEMS_SOURCE=langchain:memories/,
    );
    await expectRefusal(site, SWEEP, { CEMS_SOURCE_OWNER: '' }, /"owner" was cmetadata\.user_id, and is absent/);
  });

  test('takes an owner that no row has for a mistake', async () => {
    await site.add(COPY);
    await expectRefusal(
      site,
      SWEEP,
      { CEMS_SOURCE_OWNER: 'userid' },
      /CEMS_SOURCE_OWNER: no row .* has the key "userid"/,
    );
  });
});

describeSites('LangChain', [langChainJs], (site) => {
  test('leaves the chunks of documents alone', async () => {
    await site.addAll([COPY, COPY], { extra: { loc: { lines: { from: 1, to: 1 } } } });
    expect((await site.sweep()).results).toMatchObject({ duplicates_merged: 0, rows_left_alone: 2 });
  });
});

describeSites('a mapping', [mapped], (site) => {
  test.each([
    [{ text: 'body' }, /"text" names "body", but .* has only Note Id, n, users/],
    [{ text: 'users"; drop table users; --' }, /"text" names/],
    [{ text: 'size' }, /cannot be size, a generated column/],
    [{ vector: 'users' }, /"vector" cannot be users/],
    [{ id: 'n' }, /no unique index/],
    [{ walls: ['project'] }, /"walls" names "project"/],
    [{ walls: ['meta.topik'] }, /no row .* has the key "topik"/],
    [{ table: 'notes' }, /no table with a vector column is named "notes"/],
    [{ wall: [] }, /Unrecognized key: "wall".* Its keys are table, id/],
    [{ id: undefined }, /id: /],
  ])('refuses %j', async (change, message) => {
    await site.addAll([COPY, COPY], { topic: 'a' });
    site.map({ ...mapped.mapping, ...change });
    await expectRefusal(site, SWEEP, {}, /Check the mapping .*mapping\.json/, message);
  });

  test('is read with a byte-order mark, and named if it is no JSON', async () => {
    const file = join(site.directory, 'mapping.json');
    writeFileSync(file, `\uFEFF${JSON.stringify(mapped.mapping, null, 2).replaceAll('\n', '\r\n')}`);
    await site.json(['audit']);
    writeFileSync(file, '{"table": ');
    await expectRefusal(site, SWEEP, {}, /Cannot read the mapping/);
  });

  test('takes a key that has passed to another owner for a deletion', async () => {
    const [first] = await site.addAll([COPY, COPY]);
    const { run_id } = await site.sweep();

    await site.edit({ ...first, owner: 'bob' }, 'Bob rows.');
    expect((await site.cems(['undo', run_id])).code).toBe(3);
    await site.json(['purge', '--yes']);

    expect([await site.texts(), await site.tablesHolding('holidays')]).toEqual([['Bob rows.'], []]);
  });

  test("reports no change that the application's trigger has kept from happening", async () => {
    await site.addAll([COPY, COPY]);
    await site.query(`create or replace function keep() returns trigger language plpgsql as 'begin return null; end'`);
    await site.query(`create trigger keep before delete on ${mapped.table} for each row execute function keep()`);

    expect((await site.sweep()).results).toMatchObject({ duplicates_merged: 0, changes_blocked: expect.any(Number) });
  });

  test('never cuts a text to fit its column', async () => {
    await site.query(`alter table ${mapped.table} drop size, alter users type varchar(90)`);
    site.provider.judge = judgeHalves;
    await site.addAll(HALVES);

    expect((await site.sweep(WIDE)).results.changes_blocked).toBe(1);
    expect(await site.texts()).toEqual(HALVES.toSorted());
  });
});
