import { expect, test } from 'vitest';
import { COPIES, COVERED, PARAPHRASES } from '../support/examples.ts';
import { runnerOf } from '../support/jobs.ts';
import { addObservations } from '../support/notes.ts';
import { describeStores } from '../support/world.ts';

const on = (day) => ({ created_at: `${day}T12:00:00.123456Z` });
const dayOf = (date) => date.toISOString().slice(0, 10);

describeStores('dates are part of facts', (world) => {
  const exactly = async () =>
    await world.query('select created_at::text, title, source from memory_documents order by id');

  test.each([
    ['a copy', COPIES],
    ['a cover by the older', COVERED.toReversed()],
    ['a written merge', PARAPHRASES],
  ])('%s is dated at its latest source, fills its empty fields, and is undone exactly', async (_, [older, newer]) => {
    const first = await world.add(older, { ...on('2026-01-20'), source: 'chat' });
    await world.add(newer, { near: first, created_at: '2026-03-16T08:00:00.654321Z', title: 'Plant', source: 'mail' });
    const before = await exactly();

    const report = await world.consolidate();

    expect(await world.live()).toMatchObject([
      { id: first.id, created_at: new Date('2026-03-16T08:00:00.654Z'), title: 'Plant', source: 'chat' },
    ]);
    await world.undo(report);
    expect(await exactly()).toEqual(before);
  });

  test('a text was said when cems saw it change, however often it is shown later', async () => {
    const memory = await world.add('The dock closes at 17:00.', { days: 50 });
    await world.consolidate();
    await world.edit(memory, 'The dock closes at 18:00.', memory.vector);
    await world.consolidate();
    await world.passDays(10);
    await world.update(memory, { shown_count: 1 });
    await world.add('The dock closes at 19:00.', { near: memory, cosine: 0.9, days: 0 });

    await world.consolidate();

    const [{ a }] = world.asked('judge_pairs')[0].input.pairs;
    expect(a).toEqual({ text: 'The dock closes at 18:00.', date: dayOf(new Date(Date.now() - 10 * 86_400_000)) });
  });

  test.each([
    ['The inspection is tomorrow.', 'The boiler inspection is tomorrow.', '2026-03-16', 2],
    ['The inspection is tomorrow.', 'the inspection is tomorrow', '2026-01-20', 1],
    ['Logs are deleted after 45 days.', 'logs are deleted after 45 days', '2026-03-16', 1],
  ])('"%s" of 20 January and "%s" of %s leave %i', async (older, newer, day, count) => {
    await world.add(newer, { near: await world.add(older, on('2026-01-20')), ...on(day) });

    await world.consolidate();

    expect(await world.texts()).toHaveLength(count);
  });

  test.each([
    ['gets that day', 'Lost his job the day before, and opened a dance studio.', ' (said 2026-01-20)'],
    ['may name that day itself', 'Lost his job the day before 2026-01-20, and opened a dance studio.', ''],
  ])('a reflection of a relative time %s, and is dated at its latest source', async (_, text, ending) => {
    await addObservations(world, 1, { text: () => 'Lost his job the day before.', ...on('2026-01-20') });
    await addObservations(world, 1, { text: () => 'Opened a dance studio.', ...on('2026-03-16') });
    await addObservations(world, 8);
    world.provider.condense = () => [{ text, sources: [1, 2] }];
    world.provider.check = () => ({});

    await runnerOf(world, 'reflect')();

    const [reflection] = await world.live();
    expect([reflection.content, dayOf(reflection.created_at)]).toEqual([text + ending, '2026-03-16']);

    await addObservations(world, 1, { from: 9 });
    world.provider.condense = () => [{ text: `${reflection.content} Valve V1 was serviced.`, sources: [1, 2] }];
    await runnerOf(world, 'reflect')();
    expect(await world.texts()).toContain(`${reflection.content} Valve V1 was serviced.`);
  });
});
