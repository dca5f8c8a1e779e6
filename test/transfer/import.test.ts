import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectFailure, jsonOf, runCems, scratchFolder } from '../support/cli.ts';
import { CONFLICT, COPIES } from '../support/examples.ts';
import { describeBothShapes } from '../support/world.ts';

function fileOf(...lines) {
  const file = join(scratchFolder(), 'memories.jsonl');
  writeFileSync(file, lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join(''));
  return file;
}

describeBothShapes('cems import', (world) => {
  test('keeps ids, owners, projects, tags and dates', async () => {
    await world.user('bo');
    const columns = {
      id: '5d1c0f0e-7a51-4c0b-9d0c-3a3f6f2b9e11',
      content: 'Die Tür klemmt. 门卡住了 🚪',
      category: 'facilities',
      source_ref: 'project:north',
      scope: 'shared',
      tags: ['door', 'a "quoted", tag'],
      shown_count: 4,
      created_at: new Date('2024-02-29T10:00:00Z'),
      updated_at: new Date('2024-06-01T08:30:00Z'),
    };

    jsonOf(await world.cems(['import', fileOf({ ...columns, user: 'bo' }), '--json']));

    expect(await world.live()).toMatchObject([{ ...columns, user_id: await world.user('bo') }]);
  });

  test('makes no doubles, and does not bring back what was deleted', async () => {
    await world.user('ada');
    const file = fileOf(...['First note.', 'Second note.', 'First note.'].map((content) => ({ content, user: 'ada' })));
    jsonOf(await world.cems(['import', file, '--json']));
    await world.query(`update memory_documents set deleted_at = now() where content = 'Second note.'`);

    jsonOf(await world.cems(['import', file, '--json']));

    expect(await world.texts()).toEqual(['First note.']);
  });

  test('names what the index dropped, and the command that undoes its edits', async () => {
    const note = (memory, agent_id) => ({ id: `${agent_id}-1`, memory, agent_id });
    await world.cems(['import', fileOf(note('Lives in Berlin', 'cook'))]);

    const { stdout } = await world.cems([
      'import',
      fileOf(note('Lives in Lisbon', 'cook'), note('Lives in Lisbon', 'clerk')),
    ]);

    expect(stdout.replace(/\s+/g, ' ').includes('line 2 (agent:clerk,')).toBe(world.shape !== 'own');
    await world.undo({ run_id: /cems undo (\w+)/.exec(stdout)[1] });
    expect((await world.texts())[0]).toBe('Lives in Berlin');
  });

  test('splits a long memory into overlapping chunks', async () => {
    await world.user('ada');
    const content = Array.from({ length: 300 }, (_, n) => `Step ${n}: 拧紧 the valve 🔧 gently.`).join(' ');

    jsonOf(await world.cems(['import', fileOf({ content, user: 'ada' }), '--json']));

    const chunks = await world.query('select pos, content, tokens from memory_chunks order by seq');
    expect(chunks.length).toBeGreaterThan(2);
    expect(Math.max(...chunks.map(({ tokens }) => tokens))).toBeLessThanOrEqual(800);
    expect(chunks[1].pos).toBeLessThan([...chunks[0].content].length);
  });

  test.each([
    ['cut short', '{"content": "Fourth no'],
    ['without text', { tags: ['empty'] }],
    ['with a bad date', { content: 'Fourth note.', created_at: 'whenever' }],
    ['with a NUL', { content: 'Fourth\u0000note.' }],
  ])('a line %s is named, and nothing is imported', async (_, bad) => {
    const good = ['First', 'Second', 'Third'].map((content) => ({ content }));

    expectFailure(await world.cems(['import', fileOf(...good, bad)]), 2, /line 4/i);
    expect(await world.texts()).toEqual([]);
  });

  test("writes no vectors of another model beside the store's", async () => {
    await world.add('The van is parked behind the annex.');
    const before = await world.snapshot();

    const result = await world.cems(['import', fileOf({ content: 'A new note.', user: 'ada' })], {
      env: { CEMS_EMBEDDING_MODEL: 'another-embedder' },
    });

    expect(result.code).not.toBe(0);
    expect(result.stderr).toMatch(/reindex|CEMS_EMBEDDING_MODEL/);
    expect(await world.snapshot()).toEqual(before);
  });
});

test('with no settings at all, import creates a store that consolidation can clean', async () => {
  const cwd = scratchFolder();
  const file = fileOf(...[...COPIES, ...CONFLICT].map((content) => ({ content })));
  jsonOf(await runCems(['import', file, '--json'], { cwd }));

  const report = jsonOf(await runCems(['maintenance', '--job', 'consolidation', '--json'], { cwd }));

  expect(report.results).toMatchObject({ memories_checked: 4, duplicates_merged: 1, llm_classifications: 0 });
});
