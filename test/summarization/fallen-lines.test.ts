import { describe, expect, test } from 'vitest';
import { maintain } from '../../src/engine/maintain.ts';
import { planPurge, purge } from '../../src/review/purge.ts';
import { listQuestions } from '../../src/review/questions.ts';
import { resolve } from '../../src/review/resolve.ts';
import { restore } from '../../src/review/restore.ts';
import { orderedPair } from '../../src/rules/change.ts';
import { MERGED, PARAPHRASES } from '../support/examples.ts';
import { liveState, runnerOf, said, summaries, summaryText } from '../support/jobs.ts';
import { addNotes, note, numbersIn, range } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

const NO_PROVIDER = { OPENAI_BASE_URL: undefined };

describeStores('when a line goes, what was pruned for it comes back', (world) => {
  const [summarize, reindex] = [runnerOf(world, 'summarization'), runnerOf(world, 'reindex')];
  const ordinary = async () => (await world.texts()).filter((text) => !text.startsWith('# Summary'));

  /** The first line cites note 1, which is pruned, and a memory in use. The second cites notes 2 and 3, both pruned. */
  async function summarizeBeside(text) {
    const pruned = await world.add(note(1), { days: 210 });
    const used = await world.add(text, { days: 205, last_shown_at: new Date() });
    await addNotes(world, 2, { from: 2, days: 200 });
    expect((await summarize()).results.memories_pruned).toBe(3);
    return { pruned, used };
  }

  async function openConflict(near) {
    await world.add('The database host is db2.', { near, cosine: 0.9 });
    world.provider.judge = () => ({ relation: 'conflicting' });
    return world.consolidate();
  }

  describe.each([
    ['a good checker', false],
    ['a checker that approves everything', true],
  ])('with %s from then on', (_, credulous) => {
    test.each([
      ['deleted', (summary) => world.update(summary, { deleted_at: new Date() })],
      ['destroyed', (summary) => world.destroy(summary)],
      ['overwritten', (summary) => world.edit(summary, 'My own words.')],
      ['undone', (_, run) => world.undo(run)],
    ])('the sources of a summary that is %s are held, 60 and 120 days on', async (_, takeAway) => {
      await addNotes(world, 4, { days: 100 });
      const run = await summarize({ env: { CEMS_STALE_DAYS: 'off' } });
      expect((await summarize()).results.memories_pruned).toBe(4);
      world.provider.credulous = credulous;

      await takeAway((await summaries(world))[0], run);

      for (const days of [0, 60, 60]) {
        await world.passDays(days);
        await summarize({ force: true });
        expect(numbersIn((await ordinary()).join(' '))).toEqual(range(4));
      }
    });

    test.each([
      ['edited', (used) => world.edit(used, 'The label printer was sold.')],
      ['merged', (near) => world.add(PARAPHRASES[1], { near, cosine: 0.9 })],
    ])(
      "a line cites a pruned memory and one that is then %s: the first one's fact is still live",
      async (_, change) => {
        await change((await summarizeBeside(PARAPHRASES[0])).used);
        world.provider.credulous = credulous;

        await runnerOf(world, 'all')();

        expect(numbersIn((await world.texts()).join(' '))).toEqual(expect.arrayContaining(range(3)));
      },
    );

    test('a line goes as a conflict opens on its source, and stays away', async () => {
      const { used } = await summarizeBeside('The database host is db1.');
      world.provider.credulous = credulous;

      await openConflict(used);

      expect(numbersIn(await summaryText(world))).toEqual([2, 3]);
      expect(await ordinary()).toContain(note(1));
      await summarize();
      expect(await summaryText(world)).not.toContain('db1');
      expect(await world.conflicts()).toHaveLength(1);
    });
  });

  test('a merge takes the line along, a dry run foresees it, and undo gives back both', async () => {
    await world.add(PARAPHRASES[1], { near: (await summarizeBeside(PARAPHRASES[0])).used, cosine: 0.9 });
    world.provider.merge = () => MERGED;
    const before = await liveState(world);

    const dry = await world.consolidate({ dryRun: true });
    const real = await world.consolidate();

    expect(dry.plan.map(({ kind }) => kind)).toEqual(['amend', 'merge']);
    expect(real.results).toMatchObject({ duplicates_merged: 1, memories_restored: 1 });
    expect(await ordinary()).toEqual([note(1), MERGED]);
    expect(await summaryText(world)).not.toContain('printer');
    expect(await world.undo(real)).toMatchObject({ skipped: [] });
    expect(await liveState(world)).toEqual(before);

    await world.destroy((await summaries(world))[0]);
    await reindex();
    expect(numbersIn((await ordinary()).join(' '))).toEqual(range(3));
  });

  test('a merge can still be undone after its summary has moved on', async () => {
    await world.add(PARAPHRASES[1], { near: (await summarizeBeside(PARAPHRASES[0])).used, cosine: 0.9 });
    const merge = await world.consolidate();
    await summarize();

    await world.undo(merge);

    expect(await ordinary()).toEqual([note(1), ...PARAPHRASES]);
  });

  test('a line stays when its source merely takes in a copy', async () => {
    const { used } = await summarizeBeside('The kiln cools overnight.');
    await world.add('The kiln  cools overnight', { near: used });
    const before = await summaries(world);

    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
    await summarize();

    expect(await summaries(world)).toEqual(before);
  });

  test('the last copy of a destroyed memory outlives a merge and its undo, but not an erasure', async () => {
    const { used } = await summarizeBeside(PARAPHRASES[0]);
    await purge(await world.context(), await planPurge(await world.context(), 0));
    await world.add(PARAPHRASES[1], { near: used, cosine: 0.9 });

    const merge = await world.consolidate();
    await summarize();
    expect(numbersIn(await summaryText(world))).toEqual(range(3));
    expect(await world.undo(merge)).toMatchObject({ skipped: [] });
    await summarize();
    expect(numbersIn(await summaryText(world))).toEqual(range(3));

    await world.destroy(used);
    expect((await summarize()).results.purged_facts_lost).toBe(1);
    expect(await summaryText(world)).not.toContain('barcodes');
    expect((await summarize()).results.purged_facts_lost).toBeUndefined();
  });

  describe('a line is the last copy of a purged memory, and cites a live one', () => {
    const KILN = 'The kiln is old.';
    const purgeAll = async () => purge(await world.context(), await planPurge(await world.context(), 0));
    async function lastCopy() {
      const { used } = await summarizeBeside(KILN);
      await purgeAll();
      return used;
    }

    test.each([
      ['has words appended', (used) => world.edit(used, `${KILN} Call ahead.`)],
      ['moves to another project', (used) => world.update(used, { source_ref: 'project:yard' })],
    ])('it stays when that one %s, which gets a line of its own, and goes at a later edit', async (_, change) => {
      const used = await lastCopy();
      await change(used);

      for (const _ of range(2)) expect((await summarize()).results.purged_facts_lost).toBeUndefined();
      expect(numbersIn(await summaryText(world))).toEqual(range(3));
      expect((await summaryText(world)).match(/kiln/g)).toHaveLength(2);

      await world.edit(used, 'The oven was sold.');
      expect((await summarize()).results.purged_facts_lost).toBe(1);
      expect(await summaryText(world)).not.toContain('kiln');
    });

    test.each([
      ['that one is edited', 1, (used) => world.edit(used, 'The kiln was sold.')],
      ['that one changes scope', 1, (used) => world.update(used, { scope: 'shared' })],
      ['the summary is deleted', 3, (_, summary) => world.update(summary, { deleted_at: new Date() })],
      ['the summary is destroyed', 3, (_, summary) => world.destroy(summary)],
    ])('when %s, the report and its dry run count %i lost', async (_, lost, change) => {
      await change(await lastCopy(), (await summaries(world))[0]);

      for (const report of [await summarize({ dryRun: true }), await summarize()]) {
        expect(report.results.purged_facts_lost).toBe(lost);
        expect(said(report)).toMatch(/purged memor\w+ cannot come back/);
      }
    });

    test('purge and resolve count it too', async () => {
      const [used, other] = [await lastCopy(), await world.add('The kiln is new.')];
      await world.query(
        `insert into memory_conflicts (user_id, doc_a_id, doc_b_id, explanation) values ($1, $2, $3, 'They differ.')`,
        ...[await world.user('ada'), used.id, other.id],
      );
      const context = await world.context();

      expect(
        (await resolve(context, (await listQuestions(context, { limit: 1 })).questions[0], 'keep_b')).purged_facts_lost,
      ).toBe(1);
      await world.destroy((await summaries(world))[0]);
      expect((await purgeAll()).notes).toEqual([expect.stringMatching(/purged memories cannot come back/)]);
    });
  });

  test.each([
    ['an embedder', {}],
    ['no embedder', NO_PROVIDER],
  ])('with %s, keep_b takes the line that repeats a in the same change', async (_, env) => {
    const { used } = await summarizeBeside('The database host is db1.');
    const other = await world.add('The database host is db2.');
    await world.query(
      `insert into memory_conflicts (user_id, doc_a_id, doc_b_id, explanation) values ($1, $2, $3, 'They differ.')`,
      ...[await world.user('ada'), used.id, other.id],
    );
    const [context, before] = [await world.context(env), await liveState(world)];

    const run = await resolve(context, (await listQuestions(context, { limit: 1 })).questions[0], 'keep_b');

    expect(await summaryText(world)).not.toContain('db1');
    expect(await ordinary()).toEqual([note(1), other.text]);
    const { results } = await reindex({ dryRun: true });
    expect(results.memories_reindexed).toBe(env === NO_PROVIDER ? 3 : 2);
    await world.undo(run, env);
    expect((await liveState(world)).map(({ id }) => id)).toEqual(expect.arrayContaining(before.map(({ id }) => id)));
  });

  test('--hard destroys nothing for a line that also cites a memory in use', async () => {
    await world.add(note(1), { days: 210 });
    await world.add('The kiln is old.', { days: 205, last_shown_at: new Date() });
    await addNotes(world, 2, { from: 2, days: 200 });

    expect((await summarize({ hard: true })).results).toMatchObject({ memories_destroyed: 2, held_for_summary: 1 });
    expect(await ordinary()).toContain(note(1));
  });

  test('any job can restore a pruned memory into a conflict, and its line goes', async () => {
    const [first] = await addNotes(world, 4, { days: 100 });
    await summarize();
    const newer = await world.add('Valve V1 was scrapped.');
    async function plan(work) {
      const [a, b] = [first, newer].map(async ({ id }) => (await work.memories.readByIds([id])).get(id));
      const steps = [
        { action: 'restore', memory: await a },
        { action: 'keep', memory: await b },
      ];
      const conflicts = [{ ...orderedPair(first.id, newer.id), from: null, to: 'open' }];
      await work.apply({ kind: 'dispute', reason: 'They differ.', steps, conflicts });
    }
    const job = { job: 'dispute', load: async () => ({ default: { counters: [], plan } }) };

    await maintain(await world.context(), [job], { job: 'dispute' });

    expect(await ordinary()).toEqual([note(1), note(2), newer.text]);
    expect(numbersIn(await summaryText(world))).toEqual([3, 4]);
    expect(await world.conflicts()).toHaveLength(1);
  });

  test('what comes back ages afresh, and so is not archived in the same run', async () => {
    await world.edit((await summarizeBeside('The kiln is old.')).used, 'The kiln was sold.');

    expect((await reindex({ env: NO_PROVIDER, force: true })).results).toMatchObject({
      memories_restored: 1,
      memories_archived: 0,
    });
  });

  test('a source whose text is live again stays retired, and its line goes all the same', async () => {
    const { used } = await summarizeBeside('The kiln is old.');
    await world.add(note(1));
    await world.destroy(used);

    await world.consolidate();

    expect(await ordinary()).toEqual([note(1)]);
    expect(await summaryText(world)).not.toContain('kiln');
  });

  test('undoing the restore of a pruned memory leaves its line', async () => {
    const { pruned } = await summarizeBeside('The kiln is old.');
    const before = await liveState(world);

    await world.undo(await restore(await world.context(), [pruned.id]));
    await summarize();

    expect(await liveState(world)).toEqual(before);
  });
});
