import { expect, test } from 'vitest';
import { findQuestion, listQuestions } from '../../src/review/questions.ts';
import { resolve } from '../../src/review/resolve.ts';
import { expectFailure, jsonOf } from '../support/cli.ts';
import { CONFLICT, COPIES, conflict, PARAPHRASES } from '../support/examples.ts';
import { liveState } from '../support/jobs.ts';
import { describeStores } from '../support/world.ts';

const NO_CHAT = (world) => ({ OPENAI_BASE_URL: undefined, CEMS_EMBEDDING_BASE_URL: world.provider.url });

describeStores('deciding by hand', (world) => {
  async function firstQuestion(texts = CONFLICT, env = {}, options = {}) {
    const memories = await world.pair(...texts, 0.9, options);
    await world.consolidate({ env });
    const cems = await world.context(env);
    const [question] = (await listQuestions(cems, { limit: 1 })).questions;
    return { memories, cems, question, decide: (resolution, more) => resolve(cems, question, resolution, more) };
  }

  test.each([
    ['keep_a', (question) => [question.doc_a_content]],
    ['keep_b', (question) => [question.doc_b_content]],
    ['merge', () => ['The loading dock closes at 17:00 and 19:00.']],
    ['dismiss', () => CONFLICT],
  ])('%s closes a conflict, holds through the next run, and can be undone', async (resolution, expected) => {
    const { question, decide } = await firstQuestion();
    const before = await liveState(world);

    const run = await decide(resolution);
    await world.consolidate({ fullSweep: true });

    expect(await world.texts()).toEqual(expected(question));
    expect(await world.conflicts()).toEqual([]);
    await world.undo(run);
    expect(await liveState(world)).toEqual(before);
    expect(await world.conflicts()).toMatchObject([{ id: question.id }]);
  });

  test('a pair that was dismissed with no model is not merged once there is one', async () => {
    const { cems, question, decide } = await firstQuestion(PARAPHRASES, NO_CHAT(world));
    expect(question.kind).toBe('pair');

    await decide('dismiss');
    await world.consolidate({ fullSweep: true });

    expect((await listQuestions(cems, { limit: 10 })).questions).toEqual([]);
    expect(await world.texts()).toEqual(PARAPHRASES);
  });

  test('a dismissed pair of the same wording stays apart when the threshold is lowered, and beside a third copy', async () => {
    const { memories, decide } = await firstQuestion(COPIES, NO_CHAT(world));
    await decide('dismiss');
    await world.add(`${COPIES[0]} `, { near: memories[0], days: 5 });

    await world.consolidate({ fullSweep: true, env: { CEMS_DEDUP_AUTOMERGE_THRESHOLD: '0.85' } });

    expect(await world.texts()).toEqual([`${COPIES[0]} `, COPIES[1]]);
  });

  test('with no model, a merge keeps both texts and both counts', async () => {
    const { decide } = await firstQuestion(PARAPHRASES, NO_CHAT(world), { shown_count: 2 });

    await decide('merge');

    expect(await world.live()).toMatchObject([{ content: PARAPHRASES.join('\n'), shown_count: 4 }]);
  });

  test("an unfaithful merge changes nothing, and a person's own wording is taken as it is", async () => {
    const { decide } = await firstQuestion();
    world.provider.merge = () => 'The dock closes.';

    await expect(decide('merge')).rejects.toThrow(/refused.*--text/);
    expect(await world.texts()).toEqual(CONFLICT);
    await decide('merge', { text: 'The dock closes at 18:00.' });
    expect(await world.texts()).toEqual(['The dock closes at 18:00.']);
  });

  test.each(['keep_a', 'keep_b', 'merge'])('%s does not touch a pinned memory', async (resolution) => {
    const { decide } = await firstQuestion(CONFLICT, {}, { tags: ['pinned'] });

    await expect(decide(resolution)).rejects.toThrow(/unpin/);
    expect(await world.texts()).toEqual(CONFLICT);
  });

  test('a decision on texts that have changed since they were shown is refused', async () => {
    const { memories, decide } = await firstQuestion();
    await world.edit(memories[0], 'The dock never closes.');

    await expect(decide('keep_a')).rejects.toThrow(/changed in the meantime/);
    expect(await world.live()).toHaveLength(2);
  });

  test('a closed conflict says so', async () => {
    const { cems, question, decide } = await firstQuestion();
    await decide('dismiss');

    await expect(findQuestion(cems, question.id)).rejects.toThrow(/already dismissed/);
  });
});

describeStores(
  'cems review and cems resolve',
  (world) => {
    test('one key decides, skips or undoes, and the end of input quits', async () => {
      await world.pairs(4, conflict, 0.9);
      await world.consolidate();

      const { code, stdout } = await world.runCems(['review'], { input: 'a?usdb' });

      expect([code, stdout]).toEqual([0, expect.stringContaining('2 decisions made')]);
      expect([await world.conflicts(), await world.conflicts('dismissed')]).toMatchObject([
        { length: 2 },
        { length: 1 },
      ]);
      expect(await world.live()).toHaveLength(7);
    });

    test('--json lists the questions, whose ids resolve takes', async () => {
      await world.pair(...PARAPHRASES, 0.9);
      await world.consolidate({ env: NO_CHAT(world) });
      const [{ id, doc_b_content }] = jsonOf(await world.cems(['review', '--json'])).questions;

      expectFailure(await world.cems(['resolve', 'nonesuch', 'keep_b']), 2, /nonesuch/);
      jsonOf(await world.runCems(['resolve', id.slice(0, 8), 'keep_b', '--json']));

      expect(await world.texts()).toEqual([doc_b_content]);
    });
  },
  ['own'],
);
