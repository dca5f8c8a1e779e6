import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitIntoChunks } from '../../src/models/chunking.ts';
import { search } from '../../src/review/search.ts';
import { chunksMatch } from '../../src/rules/memory.ts';
import { passagesOf } from '../../src/rules/passages.ts';
import { runnerOf, summaries } from '../support/jobs.ts';
import { addNotes } from '../support/notes.ts';
import { EMBEDDING_MODEL } from '../support/settings.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

const TITLE = '# Summary of older memories: general';

test('a summary is cut between its lines, and a heading stays with the line below it', () => {
  const passages = [
    TITLE,
    '\n\n## shop\n- One.',
    '\n- Two.',
    '\nEarlier (2026-01-02): Six.\n  - x',
    '\n\n## yard\n- Ten.',
  ];

  expect(passagesOf(passages.join(''))).toEqual(passages);
  expect(passagesOf('Steps\n- One.\n- Two.')).toHaveLength(1);
});

test('whatever a person writes into a summary, its chunks spell it out and none is blank', async () => {
  const parts = ['word', '🐕', ' ', '\n', '\r\n', '\n- ', '\n\n## ', '\nEarlier (2026-01-02): '];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...parts), { maxLength: 14 }), async (edited) => {
      const text = TITLE + edited.join('');
      const [chunks] = await splitIntoChunks([text]);

      expect(chunks.map(({ content }) => content).join('')).toBe(text);
      expect(chunks.every(({ content }) => content.trim()) && chunksMatch(text, chunks)).toBe(true);
    }),
    { seed: 3, numRuns: 2000 },
  );
});

describeStores('a fact that lives on in a summary', (world) => {
  const [summarize, reindex] = ['summarization', 'reindex'].map((job) => runnerOf(world, job));
  const QUESTION = 'Cobalt oxide supplier in Stoke';
  const vectorFor = (text) => bagOfWords(text, EMBEDDING_MODEL, WIDTH);
  const firstHit = async () => (await search(await world.context(), QUESTION, { limit: 1 }))[0].content;

  /** Beside a live memory that is nearer to the question than the summary as a whole. */
  async function pruneBesideRival() {
    world.provider.condense = ({ memories }) => memories.map(({ id, text }) => ({ text, sources: [id] }));
    const notes = await addNotes(world, 9, { days: 200 });
    await world.add('Cobalt oxide comes from the supplier in Stoke.', { days: 190 });
    const rival = 'The oxide supplier in Stoke closes early on Fridays.';
    await world.add(rival, { vector: vectorFor(rival) });
    expect((await summarize()).results.memories_pruned).toBe(10);
    return { notes, rival };
  }

  test('is found by its own line', async () => {
    await pruneBesideRival();

    expect(await firstHit()).toContain('- Cobalt oxide comes');
  });

  test("is found by a search of its project, and not by one of another's", async () => {
    await addNotes(world, 3, { days: 200, project: 'project:kiln' });
    await world.add('Cobalt oxide comes from the supplier in Stoke.', { days: 190, project: 'project:kiln' });
    expect((await summarize()).results.memories_pruned).toBe(4);
    const hitsIn = async (project) => search(await world.context(), QUESTION, { limit: 5, project });

    expect(await hitsIn('kiln')).toMatchObject([{ content: expect.stringContaining('Cobalt oxide comes') }]);
    expect(await hitsIn('yard')).toEqual([]);
  });

  test('is still found after another line went with no embedder at hand', async () => {
    const { notes } = await pruneBesideRival();

    await world.cems(['forget', notes[0].id, '--yes'], { env: { OPENAI_BASE_URL: undefined } });

    expect(await firstHit()).toContain('- Cobalt oxide comes');
    expect(await firstHit()).not.toContain(notes[0].text);
  });

  test('is found again once reindex has cut a summary of an earlier release, which it does once', async () => {
    const { rival } = await pruneBesideRival();
    await reindex();
    const [{ id, content }] = await summaries(world);
    await world.query('delete from memory_chunks where document_id = $1 and seq > 0', id);
    await world.query(
      'update memory_chunks set content = $2, embedding = $3 where document_id = $1',
      ...[id, content, JSON.stringify(vectorFor(content))],
    );
    await world.query(
      `update cems_known_vectors set digest = encode(sha256(vector_send(embedding)), 'base64')
       from memory_chunks where id = chunk_id`,
    );
    expect(await firstHit()).toBe(rival);

    expect((await reindex()).results.memories_reindexed).toBe(1);

    expect(await firstHit()).toBe(content);
    expect((await reindex()).results.memories_reindexed).toBe(0);
  });
});
