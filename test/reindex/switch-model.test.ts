import { beforeEach, expect, test } from 'vitest';
import { embedded, liveState, meanwhile, onTask, runnerOf, said } from '../support/jobs.ts';
import { addManyNotes, addNotes, note } from '../support/notes.ts';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { chunkIndexes, columnType, expectVectorsOf, restoreWidthBeforeEach } from '../support/vector-column.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeBothShapes } from '../support/world.ts';

const NEXT = 'next-embedder';
const BUILT_IN = 'built-in-lexical-1';
const naming = (model, width) => ({ CEMS_EMBEDDING_MODEL: model, CEMS_EMBEDDING_DIMENSION: width && `${width}` });

describeBothShapes('switching the embedding model', (world) => {
  restoreWidthBeforeEach(world);
  const reindex = runnerOf(world, 'reindex');
  const own = world.shape === 'own';
  const switchTo = (model, width, flags = {}) => {
    // A server can use only a model's own width.
    if (!own) world.provider.width = width ?? WIDTH;
    return reindex({ env: naming(model, width), switchModel: !own, ...flags });
  };
  beforeEach(() => {
    world.provider.width = WIDTH;
  });

  test.each([
    ['wider', NEXT, 1024],
    ['narrower', NEXT, 64],
    ['of the same width', NEXT, WIDTH],
  ])(
    'to a model that is %s: once, past any limit, with documents and indexes as they were',
    async (_, model, width) => {
      await addNotes(world, 6);
      await addNotes(world, 2, { user: 'ben' });
      const [documents, indexes] = [await world.live(), await chunkIndexes(world)];

      expect(await switchTo(model, width, { limit: 2 })).toMatchObject({
        exit_code: 0,
        results: { memories_reindexed: 8 },
      });

      await expectVectorsOf(world, model, width);
      expect(await world.live()).toEqual(documents);
      expect(await chunkIndexes(world)).toEqual(indexes);
      expect(await switchTo(model, width)).toMatchObject({ exit_code: 0, results: { memories_reindexed: 0 } });
    },
  );

  test('the width is found out when it is not set', async () => {
    await addNotes(world, 3);
    world.provider.embed = (text, model) => bagOfWords(text, model, 96);

    await switchTo('text-embedding-3-large', undefined);

    await expectVectorsOf(world, 'text-embedding-3-large', 96);
  });

  test('naming the earlier model again takes it back', async () => {
    await addManyNotes(world, 5);
    await switchTo(NEXT, 64);

    await switchTo(EMBEDDING_MODEL, WIDTH);

    await expectVectorsOf(world, EMBEDDING_MODEL, WIDTH);
  });

  test('a memory that was retired before the switch is found by search once restored', async () => {
    const [archived] = await addNotes(world, 1, { days: 200 });
    await addNotes(world, 5, { from: 2 });
    const archiving = await reindex();
    await switchTo(NEXT, 512);

    await world.undo(archiving);

    const [nearest] = await world.query(
      `select d.id from memory_chunks c join memory_documents d on d.id = document_id and deleted_at is null
       order by embedding <=> $1::text::vector limit 1`,
      JSON.stringify(bagOfWords(archived.text, NEXT, 512)),
    );
    expect(nearest.id).toBe(archived.id);
  });

  test('afterwards every memory is due for consolidation again', async () => {
    await world.add('Fans get dusted.', { days: 60 });
    await world.add('fans get  dusted', { days: 60 });
    expect((await world.consolidate({ fullSweep: true })).results.duplicates_merged).toBe(0);

    await switchTo(NEXT, WIDTH);

    expect((await world.consolidate({ env: naming(NEXT, WIDTH) })).results.duplicates_merged).toBe(1);
  });

  test('what the agent writes, edits and destroys during staging is caught up with', async () => {
    const [edited, destroyed] = await addNotes(world, 12);
    const write = async () => {
      await world.add(note(50));
      await world.edit(edited, note(51));
      await world.destroy(destroyed);
    };
    meanwhile(world, 'embeddings', write, ({ input }) => input.length > 10);

    expect((await switchTo(NEXT, 512)).exit_code).toBe(0);

    await expectVectorsOf(world, NEXT, 512);
    expect(await world.texts()).toEqual(expect.arrayContaining([note(50), note(51)]));
  });

  test('a failure at row 20 of 50 leaves the old vectors serving, and the rerun pays only for the rest', async () => {
    await addManyNotes(world, 50);
    const before = await world.snapshot();
    onTask(world, 'embeddings', ({ input }) => (input.includes(note(20)) ? { status: 400 } : undefined));

    expect(await switchTo(NEXT, 1024)).toMatchObject({ exit_code: 3, results: { left_undone: 1 } });
    expect(await world.snapshot()).toEqual(before);

    world.heal();
    expect((await switchTo(NEXT, 1024)).results.model_switches).toBe(1);
    expect(embedded(world).length).toBeLessThan(10);
    await expectVectorsOf(world, NEXT, 1024);
  });

  test('after kill -9 midway the old vectors serve, and the rerun resumes', async () => {
    await addManyNotes(world, 1100);
    const before = await world.snapshot();
    const midway = new Promise((resolve) =>
      onTask(world, 'embeddings', () => (embedded(world).length > 1050 ? new Promise(() => resolve()) : undefined)),
    );
    world.provider.width = 64;
    const args = ['maintenance', '--job', 'reindex', '--switch-model'];
    const { child, finished } = await world.startCems(args, { env: naming(NEXT, 64) });
    await Promise.race([midway, finished]);

    child.kill('SIGKILL');
    await finished;

    expect(await world.snapshot()).toEqual(before);
    world.heal();
    await world.passDays(1);
    expect((await switchTo(NEXT, 64)).results.model_switches).toBe(1);
    expect(embedded(world).length).toBeLessThan(700);
    await expectVectorsOf(world, NEXT, 64);
  });

  test('vectors staged for an abandoned model are never used', async () => {
    await addManyNotes(world, 8);
    onTask(world, 'embeddings', ({ input }) => (input.includes(note(1)) ? { status: 400 } : undefined));
    await switchTo('abandoned', 64);
    world.heal();

    await switchTo(NEXT, 64);

    await expectVectorsOf(world, NEXT, 64);
  });

  test('an outage of several runs costs no memory its vectors', async () => {
    await addManyNotes(world, 8);
    onTask(world, 'embeddings', ({ input }) => (input.includes(note(1)) ? { status: 400 } : undefined));
    await switchTo(NEXT, 64);
    onTask(world, 'embeddings', () => ({ status: 400 }));
    for (let run = 0; run < 3; run++) expect((await switchTo(NEXT, 64)).exit_code).toBe(3);
    world.heal();

    expect(await switchTo(NEXT, 64)).toMatchObject({ exit_code: 0, results: { memories_reindexed: 8, parked: 0 } });
  });

  test('a token budget pauses the switch', async () => {
    await addManyNotes(world, 100);

    expect(said(await switchTo(NEXT, 64, { maxTokens: 400 }))).toMatch(/old vectors still serve/);
    expect(await columnType(world)).toBe(`vector(${WIDTH})`);
  });

  test('a dry run says what it would do, and embeds no more than a sample', async () => {
    await addNotes(world, 20);
    const before = await world.snapshot();

    expect(said(await switchTo(NEXT, 64, { dryRun: true }))).toMatch(/would switch.*next-embedder/);

    expect(await world.snapshot()).toEqual(before);
    expect(embedded(world).length).toBeLessThanOrEqual(10);
  });

  test.each([
    ['is named otherwise', () => switchTo(NEXT, WIDTH)],
    ['only gives other vectors', async () => (await reindex({ fullSweep: true })) && world.vectors.clear()],
  ])("the default model is never switched to, when the store's %s", async (_, diverge) => {
    await addNotes(world, 6);
    await diverge();
    const before = await world.snapshot();

    const report = await reindex({ switchModel: true, force: true, fullSweep: true });

    expect(report.exit_code).toBe(3);
    expect(said(report)).toMatch(/default.*CEMS_EMBEDDING_MODEL/);
    expect(await world.snapshot()).toEqual(before);
  });

  test('above 2,000 dimensions it says what will happen before it embeds a memory, and the index returns with a narrower model', async () => {
    await addNotes(world, 8);
    await reindex();
    const hnsw = async () => (await chunkIndexes(world)).filter(({ indexdef }) => indexdef.includes('hnsw')).length;
    const [indexed, notices] = [await hnsw(), []];
    world.heal();

    const report = await switchTo(NEXT, 3072, {
      onNotice: (text) => notices.push([text, [...new Set(embedded(world))]]),
    });

    expect(report.exit_code).toBe(0);
    const advice = own ? /2,?000.*CEMS_EMBEDDING_DIMENSION/ : /^(?!.*(DIMENSION|shorten)).*2,?000.*narrower model/;
    expect(notices[0]).toEqual([expect.stringMatching(advice), ['cems']]);
    await expectVectorsOf(world, NEXT, 3072);
    expect(await hnsw()).toBe(0);
    await switchTo(NEXT, 1024);
    expect(await hnsw()).toBe(indexed);
  });

  if (own) {
    test('the built-in embedder is gone to by name, and left for any provider', async () => {
      await addManyNotes(world, 5);
      const before = await liveState(world);

      expect((await switchTo(BUILT_IN, undefined)).results.model_switches).toBe(1);
      expect(embedded(world)).toEqual([]);
      const offline = { OPENAI_BASE_URL: undefined, CEMS_EMBEDDING_DIMENSION: undefined };
      expect(await reindex({ env: offline, fullSweep: true })).toMatchObject({
        exit_code: 0,
        results: { memories_reindexed: 5 },
      });

      await reindex();
      await expectVectorsOf(world, EMBEDDING_MODEL, WIDTH);
      expect(await liveState(world)).toEqual(before);
    });
  } else {
    test('it needs --switch-model, for which --force does not stand in, and says what to change on the server', async () => {
      await addNotes(world, 6);
      const before = await world.snapshot();

      const refused = await switchTo(NEXT, WIDTH, { switchModel: false, force: true });

      expect(refused.exit_code).toBe(3);
      expect(said(refused)).toContain('--switch-model');
      expect(await world.snapshot()).toEqual(before);
      expect(said(await switchTo(NEXT, 64))).toMatch(/server.*CEMS_EMBEDDING_MODEL=next-embedder.*DIMENSION=64/);
    });

    test.each([
      ['another model, shortened', NEXT, 64, false],
      ['its own model, shortened', EMBEDDING_MODEL, 64, false],
      ['a wider vector than the model gives', NEXT, 1024, false],
      ['a shortened model in a dry run', NEXT, 64, true],
    ])('%s is refused before any memory is embedded', async (_, model, width, dryRun) => {
      await addNotes(world, 6);
      const before = await world.snapshot();

      const report = await reindex({ env: naming(model, width), switchModel: true, dryRun });

      expect(report.exit_code).toBe(2);
      expect(said(report)).toMatch(`only at its own ${WIDTH} dimensions, not ${width}`);
      expect(embedded(world)).toEqual(['cems']);
      expect(await world.snapshot()).toEqual(before);
    });

    test('the built-in embedder, which the server cannot use, is refused', async () => {
      await addNotes(world, 3);
      const before = await world.snapshot();

      expect((await switchTo(BUILT_IN, undefined)).exit_code).toBe(3);
      expect(await world.snapshot()).toEqual(before);
    });
  }
});
