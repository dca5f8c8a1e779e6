import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { expectFailure } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { dot } from '../support/vectors.ts';
import { keywordsOf, mem0 } from './applications.ts';
import { describeSites, embed, SWEEP } from './site.ts';
import { COPY, HALVES, judgeHalves, MERGED, OTHER, WIDE } from './texts.ts';

const REINDEX = ['maintenance', '--job', 'reindex'];

describeSites('mem0', serverUrl ? [mem0(true), mem0(false)] : [mem0(false)], (site) => {
  const { table, links, keywords, created } = site.application;
  const payloadOf = async ({ id }) => (await site.query(`select payload from ${table} where id = $1`, id))[0]?.payload;
  const entity = (data, ...memories) =>
    site.query(
      `insert into ${table}_entities values ($1, $2, $3)`,
      ...[randomUUID(), JSON.stringify(embed(data)), JSON.stringify({ data, [links]: memories.map(({ id }) => id) })],
    );
  const entities = async () =>
    Object.fromEntries(
      (await site.query(`select payload from ${table}_entities`)).map(({ payload }) => [payload.data, payload[links]]),
    );
  async function halves() {
    site.provider.judge = judgeHalves;
    return [await site.add(HALVES[0], { days: 9 }), await site.add(HALVES[1], { days: 4 })];
  }

  test('gives a survivor the keywords and entities of both, and an undo gives them back in their order', async () => {
    const [[first, second], copies, other] = [
      await halves(),
      await site.addAll([COPY, COPY, COPY]),
      await site.add(OTHER),
    ];
    await entity('walrus', second);
    await entity('all', copies[2], second, other, copies[1], first);
    const [before, date] = [await site.dump(), (await payloadOf(second))[created]];

    const { run_id } = await site.sweep(WIDE);

    const payload = await payloadOf(first);
    expect(payload[keywords].split(' ').sort()).toEqual([...new Set(keywordsOf(HALVES.join(' ')).split(' '))].sort());
    expect(payload[created]).toBe(date);
    const linked = await entities();
    expect([linked.walrus, linked.all.sort()]).toEqual([[first.id], [first.id, copies[0].id, other.id]]);
    await site.json(['undo', run_id]);
    expect(await site.dump()).toEqual(before);
  });

  test('takes an entity away with its last memory, and brings it back with that', async () => {
    const [two, three] = await site.addAll(['Ada keeps 2 llamas at the farm.', 'Ada keeps 3 llamas at the farm.']);
    await entity('two llamas', two);
    await site.sweep(WIDE);
    const before = await site.dump();
    const [conflict] = (await site.json(['conflicts'])).conflicts;

    await site.json(['resolve', conflict.id, conflict.doc_a_id === three.id ? 'keep_a' : 'keep_b']);
    expect(await entities()).toEqual({});

    await site.json(['restore', two.id]);
    expect(await site.dump()).toEqual(before);
  });

  test.each([
    ['the old text', HALVES[0]],
    ['an edit of the old text', 'The export is weekly now, with zeppelin compression.'],
  ])('restores what a merge retired when an update puts %s over it', async (_, text) => {
    const [first] = await halves();
    await site.sweep(WIDE);

    await site.edit(first, text);
    await site.json(REINDEX);

    expect(await site.texts()).toEqual([text, HALVES[1]].sort());
    await site.expectSound();
  });

  test('takes an entity away with the words that named it, whichever way they go', async () => {
    const [[, second], doctor] = [await halves(), await site.add('Ada sees Doctor Quill.')];
    await entity('walrus', second);
    await entity('doctor quill', doctor);
    await site.query(`insert into ${table}_entities values (gen_random_uuid(), null, $1)`, { [links]: second.id });
    await site.sweep(WIDE);
    const before = await site.dump();

    const { run_id } = await site.json(['edit', doctor.id, '--text', 'Ada sees a doctor.']);
    expect(JSON.stringify(await site.dump())).not.toMatch(/quill/i);
    await site.json(['undo', run_id]);
    expect(await site.dump()).toEqual(before);

    await site.json(['forget', second.id, '--hard', '--yes']);
    expect([JSON.stringify(await site.dump()).includes('walrus'), await site.tablesHolding('walrus')]).toEqual([
      false,
      [],
    ]);
  });

  test('takes an edit of the merged text for an erasure, which a purge completes', async () => {
    const [first, second] = await halves();
    await site.sweep(WIDE);

    await site.edit({ ...first, date: second.date }, 'The export has zeppelin compression.');
    await site.json(['purge', '--older-than', '30', '--yes']);

    expect(await site.texts()).toEqual(['The export has zeppelin compression.']);
    expect(await site.tablesHolding('walrus')).toEqual([]);
  });

  test("keeps the application's later metadata through an undo, and skips a row whose id is in use again", async () => {
    const [[first], [, copy]] = [await halves(), await site.addAll([COPY, COPY])];
    const { run_id } = await site.sweep(WIDE);
    await site.query(
      `update ${table} set payload = payload || '{"big": 12345678901234567891}' where id = $1`,
      first.id,
    );
    await site.add(OTHER, { id: copy.id });

    expectFailure(await site.cems(['undo', run_id]), 3, /key is in use again/);

    expect(await site.texts()).toEqual([OTHER, ...HALVES, COPY].sort());
    expect((await site.dump())[table].join()).toContain('12345678901234567891');
  });

  test('keeps apart whatever an application can filter by, and leaves alone what is no fact', async () => {
    const walls = [
      {},
      { agent_id: 'a' },
      { run_id: 'a' },
      { actor_id: 'a' },
      { attributed_to: 'assistant' },
      { user_id: undefined },
    ];
    for (const extra of [...walls, { user_id: 'default' }, { expiration_date: '2999-01-01' }])
      await site.add(COPY, { extra });
    for (const digit of [1, 2]) {
      const { id } = await site.add(COPY);
      await site.query(
        `update ${table} set payload = payload || '{"guild": 1234567890123456789${digit}}' where id = $1`,
        id,
      );
    }
    for (const extra of [
      { role: 'user' },
      { memory_type: 'procedural_memory' },
      { expiration_date: '2020-01-01' },
      { data: 7 },
    ])
      await site.addAll([COPY, COPY], { extra });
    await site.query(`insert into ${table} values (gen_random_uuid(), null, null), (gen_random_uuid(), null, '[1]')`);
    const before = await site.dump();

    const { results, notes } = await site.sweep();

    expect(results).toMatchObject({ memories_checked: 10, rows_left_alone: 10 });
    expect(notes).toEqual(expect.arrayContaining(['2 left alone: expired', '2 left alone: raw chat turns']));
    expect(await site.dump()).toEqual(before);
  });

  test('an audit finds a secret in a row that is left alone', async () => {
    const secret = 'The staging password is sunflower';
    const rows = [
      await site.add(secret, { extra: { role: 'user' } }),
      await site.add(COPY, { extra: { data: { said: secret } } }),
    ];
    await site.add(COPY, { extra: { role: 'user' } });
    await site.add(OTHER);

    const found = await site.json(['audit']);
    const { stdout } = await site.cems(['audit']);

    expect(found).toMatchObject({ secrets: [], secrets_left_alone: rows.map(({ id }) => id) });
    expect(stdout).toMatch(new RegExp(`Other secrets +2 .*\\n +${rows[0].id}`));
    expect(stdout).not.toMatch(/None:[^.]*secrets/);
    expect(stdout + JSON.stringify(found)).not.toContain('sunflower');
  });

  test('lets a newer fact replace an older one, in one row with one vector', async () => {
    await site.add('Ada keeps 2 llamas at the farm.', { days: 40 });
    await site.add('Ada keeps 3 llamas at the farm.');

    await site.json(['maintenance', '--job', 'all', '--full-sweep']);

    expect(await site.texts()).toEqual([expect.stringMatching(/^Ada keeps 3 .*\nEarlier \(.*\): Ada keeps 2 /)]);
    await site.expectSound();
  });

  test('ages nothing unless CEMS_STALE_DAYS is set, and then writes summaries within each wall', async () => {
    const facts = ['Ada likes green tea.', 'Ada rows on Sundays.', 'Ada owns a harp.', 'Ada fears moths.'];
    const [tea] = await site.addAll(facts, { days: 400, topic: 'home' });
    await site.addAll(facts.slice(1), { days: 400, topic: 'work' });
    await entity('green tea', tea);
    const before = await site.dump();

    const { notes } = await site.json(['maintenance', '--job', 'all', '--force']);
    expect(notes.join()).toMatch(/summarization: skipped: .* unless CEMS_STALE_DAYS is set/);
    expect(await site.dump()).toEqual(before);

    const { run_id } = await site.json(['maintenance', '--job', 'summarization'], { CEMS_STALE_DAYS: '90' });
    const rows = await site.query(`select id, payload from ${table} order by payload->>'topic'`);
    expect(
      rows.map(({ payload }) => [
        payload.user_id,
        payload.topic,
        payload.data.includes('tea'),
        payload[keywords].includes('tea'),
      ]),
    ).toEqual([
      ['ada', 'home', true, true],
      ['ada', 'work', false, false],
    ]);
    expect(await entities()).toEqual({ 'green tea': [rows[0].id] });
    await site.expectSound();
    await site.json(['undo', run_id]);
    expect(await site.dump()).toEqual(before);
  });

  test('repairs missing and wrong vectors, and writes no other row', async () => {
    const [none, zero, wrong] = await site.addAll(['One fact.', 'Two lines\nof fact.', 'A third.'], { days: 9 });
    await site.addAll([COPY, OTHER, ...HALVES, MERGED]);
    const set = ({ id }, vector) =>
      site.query(`update ${table} set vector = $2 where id = $1`, id, vector && JSON.stringify(vector));
    await set(none, null);
    await set(zero, embed('x').fill(0));
    await set(wrong, embed('something else'));
    const versions = async () =>
      (await site.query(`select xmin::text from ${table} order by id`)).map(({ xmin }) => xmin);
    const before = await versions();
    expect((await site.json(['audit'])).broken_vectors).toBe(2);

    await site.json(REINDEX);

    await site.expectSound();
    expect((await versions()).slice(3)).toEqual(before.slice(3));
    expect((await site.json(REINDEX)).usage.embedded_inputs).toBe(0);
  });

  test("changes no row with an embedder that is not the application's", async () => {
    await halves();
    await site.addAll([COPY, COPY]);
    const before = await site.dump();

    const outcome = await site.cems(['maintenance', '--job', 'all'], { ...WIDE, CEMS_EMBEDDING_MODEL: 'another' });

    expectFailure(outcome, 2, /^cems: The application's vectors were not made by another.*--switch-model"\.\n$/);
    expect([await site.dump(), site.asked()]).toEqual([before, []]);
  });

  test('does not scale a vector that the application would not', async () => {
    site.provider.embed = (text) => embed(text).map((value) => value * 7);
    await halves();

    await site.sweep(WIDE);

    expect(await site.texts()).toEqual([MERGED]);
    await site.expectSound();
  });

  test('moves the table and its entities to another model, after which an undo embeds with that', async () => {
    const [, second] = await halves();
    await site.add('ok thanks', { extra: { role: 'user' } });
    await entity('walrus', second);
    await site.query(`create index on ${table} using hnsw (vector vector_cosine_ops)`);
    const { run_id } = await site.sweep(WIDE);
    site.provider.embed = (text, model) => (model === 'narrow' ? embed(text, model, 96) : undefined);
    site.env.CEMS_EMBEDDING_MODEL = 'narrow';
    // A row that is written after its table has been staged.
    site.provider.intercept = async ({ input }) => {
      if (input[0] !== 'walrus') return;
      site.provider.intercept = undefined;
      await site.add(OTHER);
    };

    const { results } = await site.json([...REINDEX, '--switch-model']);
    await site.json(['undo', run_id]);

    expect(results).toMatchObject({ model_switches: 1, rows_reembedded: 4 });
    const rows = await site.query(
      `select payload->>'data' as text, vector from ${table} union all select payload->>'data', vector from ${table}_entities`,
    );
    expect(rows.map(({ text }) => text).sort()).toEqual([...HALVES, OTHER, 'ok thanks', 'walrus'].sort());
    for (const { text, vector } of rows) expect(dot(JSON.parse(vector), embed(text, 'narrow', 96))).toBeCloseTo(1, 4);
    expect(
      await site.query(`select from pg_indexes where tablename = $1 and indexdef like '%hnsw%'`, table),
    ).toHaveLength(1);
    expect((await site.json(['search', 'kitchen tablet'])).memories[0].content).toBe(OTHER);
    expect((await site.cems(SWEEP)).code).toBe(0);
  });
});
