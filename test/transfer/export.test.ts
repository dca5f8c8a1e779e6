import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { planPurge, purge } from '../../src/review/purge.ts';
import { checkFile } from '../../src/transfer/check-file.ts';
import { exportMemories } from '../../src/transfer/export-memories.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { anyText, word } from '../support/arbitraries.ts';
import { COPIES, COVERED } from '../support/examples.ts';
import { bytesOf, jsonLines } from '../support/files.ts';
import { describeStores } from '../support/world.ts';

const storable = anyText.filter((text) => text.trim() && !text.includes('\0'));
const time = fc.date({ min: new Date('2001-01-01'), max: new Date('2026-01-01'), noInvalidDate: true });
const createMemoryArbitrary = (scopes) =>
  fc.record({
    text: storable,
    user: fc.constantFrom('ada', 'bo'),
    category: word,
    project: fc.option(word),
    scope: fc.constantFrom(...scopes),
    title: fc.option(storable),
    tags: fc.uniqueArray(storable, { maxLength: 3 }),
    created_at: time,
    updated_at: time,
    last_shown_at: fc.option(time),
    deleted_at: fc.option(time, { freq: 2 }),
    shown_count: fc.nat(1000),
    noise_count: fc.nat(1000),
  });

describeStores('export, then import', (world) => {
  async function exportAll(withRetired) {
    let text = '';
    for await (const page of exportMemories(await world.context(), withRetired)) text += jsonLines(page);
    return text;
  }

  async function importText(text) {
    const file = await checkFile(bytesOf(text));
    return importMemories(await world.context(), file).finally(file.close);
  }

  test('gives back every column of every memory', async () => {
    const documents = () => world.query('select * from memory_documents order by id');
    const memories = fc.uniqueArray(
      createMemoryArbitrary(['personal', 'shared', ...(world.hasTeams ? ['company'] : [])]),
      { selector: ({ text }) => text, minLength: 1, maxLength: 8 },
    );
    await fc.assert(
      fc.asyncProperty(memories, async (given) => {
        await world.query('delete from users');
        for (const { text, ...columns } of given) await world.add(text, columns);
        const [before, text] = [await documents(), await exportAll(true)];
        await world.query('delete from memory_documents');

        await importText(text);

        expect(await documents()).toEqual(before);
      }),
      { numRuns: 20 },
    );
  });

  test('does not revive what was deleted and purged', async () => {
    const memory = await world.add('The old password is swordfish.');
    const text = await exportAll(false);
    await world.update(memory, { deleted_at: new Date(0) });
    await purge(await world.context(), await planPurge(await world.context(), 0));

    expect(await importText(text)).toMatchObject({ imported: 0, deleted_earlier: 1 });
  });

  test('of exact copies the pinned one stays, and beside named owners an unowned memory is nobody else’s', async () => {
    await world.user('ada');
    const note = { content: 'Never force push.', user: 'bo' };
    const text = jsonLines([note, { ...note, tags: ['pinned'] }, { content: 'Unowned.' }]);

    await importText(text);

    expect(await importText(text)).toMatchObject({ imported: 0 });
    expect((await exportAll(false)).trim().split('\n').map(JSON.parse)).toMatchObject([
      { user: 'bo', tags: ['pinned'] },
      { user: 'default' },
    ]);
  });

  test('into the same store adds nothing, and what was merged or destroyed since stays gone and is counted', async () => {
    await world.pair(...COPIES, 0.99);
    await world.pair(...COVERED, 0.9);
    const text = await exportAll(false);
    expect(await importText(text)).toMatchObject({ imported: 0, already_present: 4 });
    await world.consolidate({ limit: 2 });
    await world.consolidate({ hard: true });

    expect(await importText(text)).toMatchObject({ imported: 0, already_present: 2, deleted_earlier: 2 });
  });
});
