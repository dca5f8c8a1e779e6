import { expect, test } from 'vitest';
import { dayOf } from '../../src/rules/dates.ts';
import { liveState, onTask, runnerOf, said, summaryText } from '../support/jobs.ts';
import { addNotes, range } from '../support/notes.ts';
import { randomVector, vectorNear } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

const ago = (days) => dayOf(Date.now() - days * 86_400_000);
const dogs = (count) => `The user has ${count} dogs at home.`;
const earlier = (days, text) => `Earlier (${ago(days)}): ${text}`;
const lines = (...all) => all.join('\n');
const NO_CHAT = (world) => ({ OPENAI_BASE_URL: undefined, CEMS_EMBEDDING_BASE_URL: world.provider.url });

describeStores('reconcile: a newer fact replaces an older one', (world) => {
  const [reconcile, runAll, summarize] = ['reconcile', 'all', 'summarization'].map((job) => runnerOf(world, job));
  const topic = randomVector('dogs');
  /** Any two states of the fact score about 0.7. */
  const say = (text, days, options = {}) =>
    world.add(text, { days, vector: vectorNear(topic, 0.84, text), ...options });
  const json = async (...args) => JSON.parse((await world.cems([...args, '--json'])).stdout);

  test('the older becomes an earlier line of the newer, which keeps its own date, tags and title', async () => {
    const [old, now] = [
      await say(dogs(2), 120, { tags: ['old'], title: 'Two', noise_count: 3 }),
      await say(dogs(3), 5),
    ];

    const report = await reconcile();

    expect(report).toMatchObject({
      exit_code: 0,
      results: { memories_checked: 2, duplicates_merged: 0, conflicts_found: 1, facts_superseded: 1 },
    });
    const [live, ...others] = await world.live();
    expect([live.id, live.content, others]).toEqual([now.id, lines(dogs(3), earlier(120, dogs(2))), []]);
    expect([dayOf(live.created_at), live.tags, live.title, live.noise_count]).toEqual([ago(5), [], null, 0]);
    expect(await world.conflicts('resolved')).toHaveLength(1);
    expect(world.claims()).toMatchObject([
      { kind: 'replaces', text: now.text, date: ago(5), sources: [{ text: old.text, date: ago(120) }] },
    ]);

    await world.consolidate();
    world.heal();
    await reconcile();
    await runAll({ fullSweep: true });
    expect(world.asked()).toEqual([]);
  });

  test('a value that changes and changes back', async () => {
    await say(dogs(2), 60);
    await say(dogs(3), 30);
    await runAll();
    await say(dogs(2), 1);

    await runAll();

    expect(await world.texts()).toEqual([lines(dogs(2), earlier(30, dogs(3)), earlier(60, dogs(2)))]);
    expect(JSON.stringify(world.asked().map(({ input }) => input))).not.toContain('Earlier');
  });

  test.each([
    ['night by night', true],
    ['all in one night', false],
  ])('five changes in a row, %s, leave two earlier lines, and the rest in history', async (_, nightly) => {
    const states = [];
    for (const n of range(6, 2)) {
      states.push(await say(dogs(n), 80 - n * 10));
      if (nightly) await reconcile();
    }
    await reconcile();

    expect(await world.texts()).toEqual([lines(dogs(7), earlier(20, dogs(6)), earlier(30, dogs(5)))]);
    expect(await world.conflicts()).toEqual([]);
    const timeline = states.map(({ id, text }, index) => ({
      id,
      text,
      said_on: ago(60 - index * 10),
      replaced: index < 5,
    }));
    for (const { id } of [states[0], states[3], states[5]])
      expect((await json('history', id)).timeline).toEqual(timeline);
    expect((await world.cems(['history', states[0].id])).stdout).toMatch(
      new RegExp(`${ago(10)} +\\w{8} +latest +${dogs(7)}`),
    );
  });

  test('states that are near only the first still end in one line', async () => {
    const first = await world.add(dogs(2), { days: 30 });
    for (const n of [3, 4]) await world.add(dogs(n), { days: 50 - n * 10, near: first, cosine: 0.7 });

    await reconcile();

    expect(await world.texts()).toEqual([lines(dogs(4), earlier(20, dogs(3)), earlier(30, dogs(2)))]);
  });

  test('a late import of an old fact does not lead', async () => {
    await say(dogs(3), 30);
    await say(dogs(4), 5);
    await reconcile();
    await say(dogs(2), 200, { updated_at: new Date() });

    await reconcile();

    expect(await world.texts()).toEqual([lines(dogs(4), earlier(30, dogs(3)), earlier(200, dogs(2)))]);
    expect((await reconcile()).results.memories_checked).toBe(0);
  });

  test('an old restatement of an earlier value moves its date, and one of the current value keeps the earlier line', async () => {
    await say(dogs(2), 60);
    const now = await say(dogs(3), 30);
    await reconcile();
    await say(dogs(2), 45);
    await world.add(dogs(3).toLowerCase(), { near: now, cosine: 0.995 });

    const { results } = await runAll();

    expect([results.consolidation.duplicates_merged, results.reconcile.facts_superseded]).toEqual([1, 1]);
    expect(await world.texts()).toEqual([lines(dogs(3), earlier(45, dogs(2)))]);
  });

  test('a merge with a fuller duplicate keeps the earlier line', async () => {
    await say(dogs(2), 60);
    const now = await say(dogs(3), 30);
    await reconcile();
    const fuller = await world.add('The user has 3 dogs at home in Leeds.', { near: now, cosine: 0.9 });

    await world.consolidate();

    expect(await world.texts()).toEqual([lines(fuller.text, earlier(60, dogs(2)))]);
  });

  test.each([
    ['related', { judge: () => 'related' }, 0],
    ['conflicting, but not replaced', { judge: () => 'conflicting', check: () => ({ holds_for: [] }) }, 1],
  ])('two facts that are both still true stay when judged %s', async (_, model, conflicts) => {
    const both = [await say('The user has a dog.', 60), await say('The user has a cat.', 1)];
    Object.assign(world.provider, model);

    await reconcile();
    const again = await reconcile();

    expect(await world.texts()).toEqual(both.map(({ text }) => text));
    expect(await world.conflicts()).toHaveLength(conflicts);
    expect([again.usage.chat_calls, again.results.open_not_replaced ?? 0]).toEqual([0, conflicts]);
  });

  test('undo gives both back, and sticks', async () => {
    await say(dogs(2), 60);
    await world.add(dogs(3), { near: { vector: world.vectors.get(dogs(2)) }, cosine: 0.9 });
    await world.consolidate();
    const before = await liveState(world);
    const report = await reconcile();

    await world.undo(report);
    await runAll({ fullSweep: true });

    expect(report.results.facts_superseded).toBe(1);
    expect(await liveState(world)).toEqual(before);
    expect(await world.conflicts()).toHaveLength(1);
  });

  test('a dry run plans what the real run then does for nothing', async () => {
    for (const n of range(3, 2)) await say(dogs(n), 50 - n * 10);
    const before = await world.snapshot();

    const dry = await runAll({ dryRun: true });
    expect(await world.snapshot()).toEqual(before);
    const real = await runAll();

    expect(real.usage.chat_calls).toBe(0);
    expect([dry, real].map(({ results }) => results.reconcile.facts_superseded)).toEqual([2, 2]);
    expect(JSON.stringify(dry.plan)).toContain(JSON.stringify((await world.texts())[0]));
  });

  test.each([
    ['the same day', [{ days: 0 }, { days: 0 }], /same day/],
    ['an unknown date', [{ created_at: null }, {}], /date is unknown/],
    ['a date in the future', [{}, { created_at: new Date('2099-01-01') }], /date is unknown/],
    ['a pinned older side', [{ tags: ['pinned'] }, {}], /pinned/],
    ['a gate rule', [{}, { category: 'gate-rules' }], /gate rule/],
    ['two protected categories', [{ category: 'preferences' }, { category: 'guidelines' }], /protected category/],
  ])('with %s both stay, the conflict stays open, and the report says why', async (_, [older, newer], why) => {
    await say(dogs(2), 60, older);
    await say(dogs(3), 5, newer);

    const report = await reconcile();

    expect((await world.texts()).toSorted()).toEqual([dogs(2), dogs(3)]);
    expect([report.exit_code, (await world.conflicts()).length, world.claims()]).toEqual([0, 1, []]);
    expect(said(report)).toMatch(why);
  });

  test('a model that fails its decoys folds nothing', async () => {
    for (const n of range(3, 2)) await say(dogs(n), 50 - n * 10);
    world.provider.credulous = true;

    const report = await reconcile();

    expect(await world.texts()).toEqual(range(3, 2).map(dogs));
    expect(report).toMatchObject({ exit_code: 3, results: { conflicts_found: 3, open_distrusted: 3 } });
  });

  test('with no model it folds nothing, queues nothing for review, and loses no memory from its backlog', async () => {
    await world.add(dogs(3), { near: await say(dogs(2), 60), cosine: 0.9 });
    await world.consolidate();
    await world.pair('The van has 2 seats.', 'The van has 3 seats.', 0.7);

    const report = await reconcile({ env: NO_CHAT(world) });

    expect(report).toMatchObject({ exit_code: 0, results: { open_without_model: 1, waiting_for_model: 4 } });
    expect((await json('review')).questions.map(({ kind }) => kind)).toEqual(['conflict']);
    expect((await reconcile()).results).toMatchObject({ conflicts_found: 1, facts_superseded: 1 });
  });

  test('while the embedder is down both stay, and a later run folds them for nothing', async () => {
    await say(dogs(2), 60);
    await say(dogs(3), 5);
    onTask(world, 'embeddings', () => ({ status: 400 }));
    expect((await reconcile()).exit_code).toBe(3);
    expect(await world.texts()).toEqual([dogs(2), dogs(3)]);
    world.heal();

    expect(await reconcile()).toMatchObject({ results: { facts_superseded: 1 }, usage: { chat_calls: 0 } });
  });

  test('a conflict that somebody recorded across users or projects is shown to no model', async () => {
    const [old, ...others] = [
      await say(dogs(2), 60),
      await say(dogs(3), 5, { project: 'project:b' }),
      await say(dogs(4), 5, { user: 'ben' }),
    ];
    for (const other of others)
      await world.query(
        `insert into memory_conflicts (user_id, doc_a_id, doc_b_id, explanation) values ($1, $2, $3, '')`,
        await world.user('ada'),
        ...[old.id, other.id].sort(),
      );

    await reconcile();

    expect([await world.texts(), world.asked()]).toEqual([range(3, 2).map(dogs), []]);
  });

  test('conflicts says which side is newer', async () => {
    await say(dogs(2), 60, { tags: ['pinned'] });
    const now = await say(dogs(3), 5);
    await reconcile();

    const [conflict] = (await json('conflicts')).conflicts;

    expect(conflict[`doc_${conflict.newer}_id`]).toBe(now.id);
    expect((await world.cems(['conflicts'])).stdout).toMatch(new RegExp(`${ago(5)} newer +${dogs(3)}`));
  });

  test.each([
    ['far from it', 0.7],
    ['close to it', 0.9],
  ])('a fact that lives on only in a summary is replaced by one %s, and its line goes', async (_, cosine) => {
    const old = await world.add(dogs(2), { days: 120 });
    await addNotes(world, 3, { days: 110 });
    expect((await summarize()).results.memories_pruned).toBe(4);
    await world.add(dogs(3), { near: old, cosine });

    expect((await reconcile()).results.facts_superseded).toBe(1);

    expect(await summaryText(world)).not.toContain('dogs');
    expect(await world.texts()).toContain(lines(dogs(3), earlier(120, dogs(2))));
    for (const n of range(3)) expect((await world.texts()).join()).toContain(`V${n}`);
  });

  test('a summary keeps the earlier line of a memory that it lets be pruned', async () => {
    await say(dogs(2), 150);
    await say(dogs(3), 120);
    await addNotes(world, 2, { days: 110 });
    world.provider.condense = ({ memories }) => memories.map(({ id, text }) => ({ text, sources: [id] }));

    await runAll();

    expect(await world.texts()).toEqual([await summaryText(world)]);
    expect(await summaryText(world)).toContain(lines(`- ${dogs(3)} (${ago(120)})`, earlier(150, dogs(2))));
  });

  test('erasing a replaced memory takes its earlier line back, and leaves no other replaced value on its own', async () => {
    const states = [];
    for (const n of range(3, 2)) states.push(await say(dogs(n), 50 - n * 10));
    await reconcile();
    await world.destroy(states[1]);

    await reconcile();

    expect(await world.texts()).toEqual([lines(dogs(4), earlier(30, dogs(2)))]);
  });

  test('erasing the middle of a chain folds the oldest again, however far it is from the newest', async () => {
    const middle = await world.add(dogs(3), { days: 20 });
    await world.add(dogs(2), { days: 30, near: middle, cosine: 0.65 });
    await world.add(dogs(4), { days: 10, near: middle, cosine: 0.65 });
    await reconcile();
    await world.destroy(middle);

    await reconcile();

    expect(await world.texts()).toEqual([lines(dogs(4), earlier(30, dogs(2)))]);
  });

  test('an old fact does not lead by the date of what was merged into it', async () => {
    const old = await say('The user has 2 dogs at home in Leeds.', 60);
    await say(dogs(3), 3);
    await world.add('The user has a home in Leeds.', { near: old, cosine: 0.85 });
    world.provider.judge = (a, b) => (/3/.test(a + b) && !/2/.test(a + b) ? 'related' : undefined);
    world.provider.check = ({ kind }) => (kind === 'replaces' ? {} : undefined);

    const { results } = await runAll();

    expect([results.consolidation.duplicates_merged, results.reconcile.open_overlapping]).toEqual([1, 1]);
    expect(await world.texts()).toEqual([dogs(3), old.text]);
  });

  test('nor by that of a reflection', async () => {
    const old = await say(dogs(2), 60, { category: 'observation' });
    await addNotes(world, 9, { days: 2, category: 'observation' });
    await runnerOf(world, 'reflect')();
    const [{ vector }] = await world.query(
      `select embedding::text as vector from memory_chunks where content like '%dogs%Valve%'`,
    );
    await world.add(dogs(3), { days: 20, near: { vector: JSON.parse(vector) }, cosine: 0.7 });
    world.provider.judge = (a, b) => (a.includes('dogs') && b.includes('dogs') ? 'conflicting' : 'related');

    expect((await reconcile()).results).toMatchObject({ facts_superseded: 0, open_overlapping: 1 });
    expect((await world.texts()).join()).toContain(old.text);
  });

  test('a copy of the old value, said last, leads', async () => {
    const old = await say(dogs(2), 60);
    await say(dogs(3), 30);
    await world.add(dogs(2).slice(0, -1), { near: old });

    await runAll();

    expect(await world.texts()).toEqual([lines(dogs(2), earlier(30, dogs(3)))]);
  });

  test('the newer fact is as much in use as the one that it replaced', async () => {
    await say(dogs(2), 200, { last_shown_at: new Date() });
    await say(dogs(3), 100);

    await runAll();

    expect(await world.texts()).toEqual([lines(dogs(3), earlier(200, dogs(2)))]);
  });

  test('--limit bounds the folds too, and the timeline outlives --hard', async () => {
    for (const n of range(3))
      await world.add(`Gate G${n} has 9 bars.`, {
        near: await world.add(`Gate G${n} has 8 bars.`, { days: 9 }),
        cosine: 0.9,
      });
    await world.consolidate();

    expect((await reconcile({ limit: 1, hard: true })).results.facts_superseded).toBe(1);
    const { timeline } = await json('history', (await world.live()).at(-1).id);
    expect(timeline.map(({ text }) => text)).toEqual(['Gate G3 has 8 bars.', 'Gate G3 has 9 bars.']);
  });

  test('two pruned facts of one line are both replaced in one run, as its dry run says', async () => {
    const olds = [await world.add(dogs(2), { days: 120 }), await world.add('The van has 2 seats.', { days: 119 })];
    await addNotes(world, 2, { days: 110 });
    await summarize();
    for (const near of olds) await world.add(near.text.replace('2', '3'), { near, cosine: 0.7 });

    const [dry, real] = [await reconcile({ dryRun: true }), await reconcile()];

    expect([real.results.facts_superseded, dry.results]).toEqual([2, real.results]);
  });

  test('the line of a pruned fact goes although its text was said again', async () => {
    const old = await world.add(dogs(2), { days: 120 });
    await addNotes(world, 3, { days: 110 });
    await summarize();
    await world.add(dogs(2), { days: 10, vector: old.vector });
    await world.add(dogs(3), { near: old, cosine: 0.7 });

    await reconcile();

    expect((await world.texts()).filter((text) => text.includes('dogs'))).toEqual([
      lines(dogs(3), earlier(10, dogs(2))),
    ]);
    expect(await world.conflicts()).toEqual([]);
  });

  test("mem0's time of an edit counts, and an export keeps all that is known of a date", async () => {
    const records = [
      { id: crypto.randomUUID(), memory: dogs(3), created_at: ago(100), updated_at: ago(2) },
      { content: dogs(9) },
      { content: dogs(2), created_at: ago(30), said_since: ago(40) },
    ];
    await world.cems(['import', '-'], { input: records.map((each) => JSON.stringify(each)).join('\n') });

    const exported = (await world.cems(['export'])).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

    expect(
      exported.map(({ said_at, said_since, date_known }) => [
        said_at?.slice(0, 10),
        said_since?.slice(0, 10),
        date_known,
      ]),
    ).toEqual([
      [ago(2), undefined, undefined],
      [undefined, ago(40), undefined],
      [undefined, undefined, false],
    ]);
  });

  test('an import knows a record without a date, and brings back a replaced value that is said again', async () => {
    const load = (...records) =>
      world.cems(['import', '-'], {
        input: records.map((each) => JSON.stringify({ user: 'ada', ...each })).join('\n'),
      });
    await say(dogs(2), 60, { last_shown_at: new Date() });
    await say(dogs(3), 30);
    world.vectors.set(dogs(9), vectorNear(topic, 0.84, dogs(9)));
    await reconcile();

    await load({ content: dogs(2), created_at: ago(2) }, { content: dogs(9) });
    const { results } = await reconcile();

    expect(await world.texts()).toEqual([lines(dogs(2), earlier(30, dogs(3)), earlier(60, dogs(2))), dogs(9)]);
    expect(results.open_undated).toBe(1);
  });
});
