import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readEntries } from '../../src/transfer/read-entries.ts';

async function read(text, hints?) {
  const found = [];
  for await (const { fields } of readEntries(Readable.from([Buffer.from(text)]), hints))
    found.push([fields.source_ref, fields.content].filter(Boolean).join(': '));
  return found;
}

const RULES =
  "---\ntags:\n- x\n---\n# Memory\n\nProse.\n\n## Do\n\n- Use tabs,\n  always\n\n## Don't\n\n* Use tabs\n\n```\n- code\n```\n";

test.each([{ name: 'CLAUDE.md' }, { name: '-' }, { name: 'a.csv', format: 'markdown' }])(
  'list items come under their headings, given %j',
  async (hints) => {
    const expected = ['Memory > Do: Use tabs,\nalways', "Memory > Don't: Use tabs"];
    expect(await read(RULES, hints)).toEqual(expected);
    expect(await read(`\uFEFF${RULES.replaceAll('\n', '\r\n').trimEnd()}`, hints)).toEqual(expected);
  },
);

test('each line of plain text is a memory', async () => {
  expect(await read('Ada likes tea, not coffee.\r\n\r\n  Ada rows; Bob does not.', { name: 'notes.txt' })).toEqual([
    'Ada likes tea, not coffee.',
    'Ada rows; Bob does not.',
  ]);
});

test('a table without its header, and Markdown without a list, are refused unless the format is given', async () => {
  await expect(read('a,b\nc,d\n', { name: 'notes.txt' })).rejects.toThrow(/--format lines/);
  await expect(read('note\nOne\ncontent\nTwo, text', { name: 'notes.csv' })).rejects.toThrow(/"content" column/);
  await expect(read('print(1)\n', { name: 'notes.py' })).rejects.toThrow(/--format lines/);
  await expect(read('Only prose.\n', { name: 'notes.md' })).rejects.toThrow(/no list item/);
  expect(await read('a,b\nc,d\n', { format: 'lines' })).toEqual(['a,b', 'c,d']);
});
