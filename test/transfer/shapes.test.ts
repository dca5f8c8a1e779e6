import { describe, expect, test } from 'vitest';
import { parseDate } from '../../src/transfer/parse-date.ts';
import { jsonLines, recordsOf } from '../support/files.ts';

const ID = '5d1c0f0e-7a51-4c0b-9d0c-3a3f6f2b9e11';
const MARCH = Date.UTC(2024, 2, 15, 10, 30);

describe.each([0, 2])('exports of other tools, indented by %i', (indent) => {
  const read = (document) => recordsOf(JSON.stringify(document, null, indent));

  test.each([
    ['Python', { created_at: '2024-03-15T03:30:00-07:00', updated_at: null }],
    ['TypeScript', { createdAt: '2024-03-15T10:30:00.000Z' }],
  ])("mem0's %s client", async (_, dates) => {
    const record = { id: ID, memory: 'Likes tea.', metadata: { mood: 'calm' }, categories: ['food'], ...dates };

    expect(await read({ results: [{ ...record, user_id: 'ada', agent_id: 'cook' }] })).toMatchObject([
      {
        ...{ id: ID, content: 'Likes tea.', user: 'ada', project: 'agent:cook', category: 'food' },
        ...{ tags: ['food', 'mood:calm'], createdAt: MARCH, updatedAt: MARCH, useRecorded: false },
      },
    ]);
  });

  test('mcp-memory-service', async () => {
    const memories = [{ content: 'Use pnpm.', tags: ['js'], memory_type: 'note', created_at: MARCH / 1000 + 0.25 }];

    expect(await read({ export_metadata: {}, memories })).toMatchObject([
      { content: 'Use pnpm.', tags: ['js'], category: 'note', createdAt: MARCH + 250, useRecorded: false },
    ]);
  });

  test("a CEMS server's list", async () => {
    const results = [{ id: ID, content: 'Use pnpm.', scope: 'shared', created_at: '2024-03-15 10:30:00+00:00' }];

    expect(await read({ results })).toMatchObject([{ id: ID, scope: 'shared', createdAt: MARCH, useRecorded: false }]);
  });

  test("CEMS's old export, which has no text, is refused even with --skip-invalid", async () => {
    const text = JSON.stringify([{ memory_id: ID, category: 'general' }], null, indent);

    await expect(recordsOf(text, { skipInvalid: true })).rejects.toThrow(/left out the text/);
  });
});

test("the MCP reference server's graph", async () => {
  const lines = jsonLines([
    { type: 'entity', name: 'Kiln', entityType: 'machine', observations: ['Runs hot', 'Needs a flue'] },
    { type: 'relation', from: 'Kiln', to: 'Yard', relationType: 'stands in' },
  ]);

  expect(await recordsOf(lines.trimEnd())).toMatchObject([
    { content: 'Kiln: Runs hot', category: 'machine', tags: ['entity:Kiln'], useRecorded: false },
    { content: 'Kiln: Needs a flue' },
    { content: 'Kiln stands in Yard' },
  ]);
});

test.each([
  ['CSV with a row that looks like a header', 'text,category\nOne,a\nsecond note,memory', ['One', 'second note']],
  ['CSV with a row of column names', 'text,kind\nOne,a\ncontent,tags', ['One', 'content']],
  ['CSV of one column', 'Text\nOne\nmemory', ['One', 'memory']],
  ['CSV under a title as wide', 'Notes, March\n\ntext,tags\nOne,a', ['One']],
  [
    'JSON Lines with text',
    jsonLines([
      { text: 'One', file: 'a' },
      { text: 'No', content: 'Two' },
    ]),
    ['One', 'Two'],
  ],
  ['a text beside an empty memory', '{"text": "One", "memory": null}', ['One']],
  ['CSV with one text in two columns', 'text,memory\nOne,\n,Two\nThree,Three', ['One', 'Two', 'Three']],
  ['CSV with content and other texts', 'text,memory,content\na,b,One', ['One']],
  [
    'observations as objects',
    '{"name": "Kiln", "entityType": "a", "observations": [{"text": "Hot"}, {"content": "Old"}]}',
    ['Kiln: Hot', 'Kiln: Old'],
  ],
])('%s loads', async (_, text, contents) => {
  expect((await recordsOf(text)).map(({ content }) => content)).toEqual(contents);
});

test.each([
  ['a field', '{"content": "A", "pinned": true}\n{"content": "B", "pinned": false}'],
  ['mem0 metadata', '[{"memory": "A", "metadata": {"pinned": true}}, {"memory": "B", "metadata": {"pinned": false}}]'],
  ...['true', 'YES', ' 1'].map((word) => [`a cell "${word}"`, `content,Pinned\nA,${word}\nB,0`]),
])('pinned as %s protects', async (_, text) => {
  expect((await recordsOf(text)).map(({ tags }) => tags)).toEqual([['pinned'], []]);
});

test.each([
  '{"content": "A", "metadata": {"tags": ["pinned"]}}',
  '{"content": "A", "pinned": "false", "metadata": {"pinned": true}}',
  '{"content": "A", "is_pinned": true, "pinned": false}',
  '{"memory": "A", "tags": [], "metadata": {"tags": "a, pinned"}}',
  '{"name": "A", "entityType": "a", "observations": [{"text": "B", "tags": ["pinned"]}]}',
  'content,metadata\nA,"{""a"": 1, ""pinned"": true}"',
])('any sign of a pin protects: %s', async (text) => {
  expect((await recordsOf(text))[0].tags).toContain('pinned');
});

describe('CSV as people save it', () => {
  const CLEAN = 'content,tags,created_at\n"Hot, ""dry""\nand 暗い","a,b",2024-03-15 10:30\nPlain,,\n';

  test.each([
    ['clean', CLEAN],
    ['with a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['with a title and empty rows', `Memories, March\n\n${CLEAN.replace('Plain', ',,\n\nPlain')}`],
    ['with a title that could be a column', `Memory,,\n${CLEAN}`],
    ['with a title in brackets', `[Export 2024]\n${CLEAN}`],
    ['with semicolons', 'Content; Tags ;Created At\n"Hot, ""dry""\nand 暗い";a, b;15.03.2024 10:30\nPlain;;'],
    [
      'with tabs',
      'tags\tcreated_at\tCONTENT\n{a,b}\tMarch 15, 2024 10:30 AM\t"Hot, ""dry""\nand 暗い"\n\t\\N\tPlain\n',
    ],
  ])('%s', async (_, text) => {
    expect(await recordsOf(text)).toEqual([
      { content: 'Hot, "dry"\nand 暗い', tags: ['a', 'b'], createdAt: MARCH, updatedAt: MARCH },
      { content: 'Plain', tags: [] },
    ]);
  });
});

test.each([
  ['a row cut short', 'content,category\n"One\nTwo",a\nThree', /line 4: it has 1 cell/],
  ['an unquoted delimiter', 'content,category\nOne, two,a', /line 2: it has 3 cells/],
  ['an open quote', 'content\nOne\n"Two\nThree', /line 3 on, a quotation mark/],
  ['a stray quote that joins rows', 'content\n"One\nA 5" nail\n', /line 2 on, a quotation mark/],
  ['a row of totals', 'content,shown_count\nOne,"1,200"\nTotal,1200', /^[^2]*line 3: it is a row of totals/],
  ['an empty file', '\n', /empty/],
  ['an ambiguous date', 'content,created_at\nOne,03/04/2024', /line 2: created_at "03\/04\/2024" is ambiguous/],
  ['a compact date', 'content,created_at\nOne,202403041230', /ambiguous/],
  ['a first line cut at a comma', '{"content": "One",\n{"content": "Two"}', /line 1: it is not/],
  ['an object for a name', '{"entityType": "a", "name": {"toString": 0}}', /line 1: .*must be text/],
  ['no text column', 'note,category\nOne,a', /"content" column/],
  ['no text column, and a row that names one', 'note,category\nOne,a\nsecond note,memory\nTwo,b', /"content" column/],
  ['two texts', 'text,memory\nreal words,yes', /line 2: its "text" and "memory" differ/],
  ['an unclear pin', 'content,pinned\nOne,maybe', /line 2: pinned must be true or false/],
  ['a broken first line', '{"content": "One\n{"content": "Two"}\n', /line 1: it is not complete JSON/],
  ['a document cut short', '{\n "results": [\n  {"memory": "One"},\n  {"memory": "Tw', /at line 4/],
  ['a bad record in a document', '[\n{"content": "One"},\n{"content": 2}\n]', /record 2: content must be text/],
  ['deep nesting', `{"content": "One", "more": ${'['.repeat(70)}${']'.repeat(70)}}`, /nested more than 64/],
  ['UTF-16', Buffer.from('\ufeffcontent\nOne', 'utf16le'), /not UTF-8/],
])('%s is refused, with its cause', (_, text, cause) => expect(recordsOf(text)).rejects.toThrow(cause));

test.each([
  '2024-03-15T10:30:00Z',
  '2024-03-15 12:30:00+02',
  '2024/03/15 10:30',
  '3/15/2024 10:30',
  '15 Mar 2024 10:30:00 UTC',
  'Fri, 15 Mar 2024 10:30:00 GMT',
  MARCH,
  MARCH / 1000,
])('%s is a date', (written) => expect(parseDate(written)).toBe(MARCH));
