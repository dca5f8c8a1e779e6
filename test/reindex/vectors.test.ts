import { beforeEach, expect, test } from 'vitest';
import { skipWaits } from '../support/clock.ts';
import { embedded, meanwhile, onTask, runnerOf, said } from '../support/jobs.ts';
import { addManyNotes, addNotes, note, range } from '../support/notes.ts';
import { storedVector } from '../support/vector-column.ts';
import { dot, randomVector, WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

beforeEach(skipWaits);

describeStores('reindex with the same model', (world) => {
  const reindex = runnerOf(world, 'reindex');
  const chunkVersions = () => world.query('select id, xmin::text from memory_chunks order by id');
  const setVector = ({ id }, vector) =>
    world.query(
      'update memory_chunks set embedding = $2::text::vector where document_id = $1',
      id,
      JSON.stringify(vector),
    );
  const expectOwnVector = async (memory) =>
    expect(dot(await storedVector(world, memory), memory.vector)).toBeCloseTo(1, 3);

  test('verifies vectors once, rewrites none that is unchanged, and --full-sweep redoes them', async () => {
    await addNotes(world, 20);
    const before = await chunkVersions();

    expect((await reindex()).results).toMatchObject({ total_memories: 20, memories_reindexed: 20 });
    const again = await reindex();

    expect(again.results.memories_reindexed).toBe(0);
    expect(again.usage.embedded_inputs).toBeLessThanOrEqual(10);
    expect(said(again)).toMatch(/20 already current.*--full-sweep/);
    expect((await reindex({ fullSweep: true })).results.memories_reindexed).toBe(20);
    expect(await chunkVersions()).toEqual(before);
  });

  test.each([
    ['a zero vector', (memory) => setVector(memory, Array(WIDTH).fill(0))],
    ['a wrong vector', (memory) => setVector(memory, randomVector('stray'))],
    ['missing chunks', ({ id }) => world.query('delete from memory_chunks where document_id = $1', id)],
    [
      'an outdated chunk',
      ({ id }) => world.query(`update memory_chunks set content = 'Old words.' where document_id = $1`, id),
    ],
    ['a misnumbered chunk', ({ id }) => world.query('update memory_chunks set seq = 4 where document_id = $1', id)],
  ])('repairs %s of a memory that it had verified, without touching the document', async (_, damage) => {
    const [memory] = await addNotes(world, 6);
    await reindex();
    await damage(memory);
    const documents = await world.live();

    expect(await reindex()).toMatchObject({ exit_code: 0, results: { memories_reindexed: 1 } });

    await expectOwnVector(memory);
    expect(await world.live()).toEqual(documents);
  });

  test('a long memory that has lost its later chunks gets them all back', async () => {
    const text = range(400).map(note).join(' ');
    await world.add(text, { chunks: [{ text: text.slice(0, 500), vector: randomVector('start') }] });

    await reindex();

    const chunks = await world.query('select content, tokens from memory_chunks order by seq');
    expect(chunks.at(-1).content).toContain(note(400));
    expect(Math.max(...chunks.map(({ tokens }) => tokens))).toBeLessThanOrEqual(800);
  });

  test('a repaired memory is due for consolidation, however old', async () => {
    const [first] = await world.pair('Fans get dusted.', 'fans get  dusted', 0.99, { days: 60 });
    await setVector(first, Array(WIDTH).fill(0));
    await world.consolidate();

    await reindex();

    expect((await world.consolidate()).results.duplicates_merged).toBe(1);
  });

  test("an agent's edit during the embedding keeps its own chunks", async () => {
    const [memory] = await addNotes(world, 8);
    await world.query('delete from memory_chunks where document_id = $1', memory.id);
    meanwhile(
      world,
      'embeddings',
      () => world.edit(memory, note(99)),
      ({ input }) => input.includes(memory.text),
    );

    expect((await reindex()).results).toMatchObject({ memories_reindexed: 7, changes_dropped: 1 });
    await expectOwnVector({ ...memory, vector: randomVector(note(99)) });
  });

  test('a text that the provider rejects blocks no other, and is parked after three runs', async () => {
    await addNotes(world, 8);
    onTask(world, 'embeddings', ({ input }) => (input.includes(note(1)) ? { status: 400 } : undefined));

    expect(await reindex()).toMatchObject({ exit_code: 3, results: { memories_reindexed: 7, left_undone: 1 } });
    await reindex();
    await reindex();

    expect(await reindex()).toMatchObject({ exit_code: 0, results: { parked: 1 } });
  });

  test('an outage changes no vector, and is reported', async () => {
    await addNotes(world, 3);
    const before = await world.snapshot();
    onTask(world, 'embeddings', () => ({ status: 503 }));

    expect(await reindex()).toMatchObject({ exit_code: 3, results: { left_undone: 3 } });
    expect(await world.snapshot()).toEqual(before);
  });

  test('--limit and --offset take the oldest first, and reach all although some are archived', async () => {
    await addNotes(world, 2, { days: 200 });
    await addNotes(world, 4, { from: 3 });

    const first = await reindex({ limit: 3, fullSweep: true });
    const second = await reindex({ limit: 3, fullSweep: true, offset: first.results.next_offset });

    expect(first.results).toMatchObject({ memories_reindexed: 3, memories_archived: 2, next_offset: 1 });
    expect(second.results).toMatchObject({ memories_reindexed: 3, next_offset: null });
    expect((await reindex({ limit: 0 })).results).toMatchObject({ memories_reindexed: 0, already_current: 4 });
  });

  test.runIf(world.shape === 'own')(
    'of 6,000 a run takes 5,000, says what is left, and the next reaches it',
    async () => {
      await addManyNotes(world, 6000);

      const first = await reindex();
      world.heal();
      const second = await reindex();

      expect(first).toMatchObject({ exit_code: 0, results: { total_memories: 6000, memories_reindexed: 5000 } });
      expect(said(first)).toMatch(/1,000 beyond/);
      expect(second.results).toMatchObject({ memories_reindexed: 1000, next_offset: null });
      expect(embedded(world)).toEqual(expect.arrayContaining([note(5001), note(6000)]));
    },
  );
});
