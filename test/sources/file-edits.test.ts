import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { edited, readDocument, slotsOf } from '../../src/sources/files/document.ts';

const SEEDED = { seed: 16, numRuns: 400 };
const itemsOf = (document) => document.parts.filter(({ block }) => block?.item);
const read = (text, name = 'a.md') => readDocument(name, name, text);
/** As the next command finds it: from the file's text and the stored slots alone. */
const reread = (document) => readDocument(document.name, document.path, document.text, slotsOf(document));

const sentence = fc.constantFrom(
  'Use tabs',
  'Use tabs',
  'Keep `a|b` **short**',
  'Écris "vite" 😀',
  'a \\ b',
  'Test it',
);

/** Pieces of a file. Those with `text` are items that may be changed, and the rest must stay. */
const markdownFile = fc
  .record({
    mark: fc.constantFrom('', '\uFEFF'),
    ending: fc.constantFrom(['\n'], ['\r\n'], ['\r'], ['\n', '\r\n']),
    isOpen: fc.boolean(),
    front: fc.constantFrom('', '---\nglobs:\n- x\n- x\n---\n'),
    pieces: fc.array(
      fc.oneof(
        {
          weight: 4,
          arbitrary: fc
            .tuple(fc.constantFrom('- ', '* ', '+  ', '-\t'), sentence, fc.constantFrom('', '  '))
            .map(([marker, text, space]) => ({ marker, text, raw: `${marker}${text}${space}\n` })),
        },
        fc
          .constantFrom(
            '\n',
            '## Do\n',
            '\nProse.\n\n',
            '```\n- Use tabs\n- Use tabs\n```\n',
            '<!--\n- Use tabs\n-->\n',
            '\n1. Step\n2. Step\n\n',
            '\n> - Use tabs\n\n',
          )
          .map((raw) => ({ raw })),
      ),
      { minLength: 1, maxLength: 14 },
    ),
  })
  .map(({ mark, ending, isOpen, front, pieces }) => {
    const all = [{ raw: mark + front }, ...pieces].map((piece, index) => ({
      ...piece,
      raw: piece.raw.replaceAll('\n', ending[index % ending.length]),
    }));
    if (isOpen) all.at(-1).raw = all.at(-1).raw.replace(/(\r\n|\r|\n)$/, '');
    return all;
  });

const fates = fc.array(fc.constantFrom('keep', 'retire', 'rewrite'), { minLength: 14, maxLength: 14 });
const order = fc.array(fc.nat(), { minLength: 14, maxLength: 14 });
const NEW_TEXT = 'Now "this"';

/** Makes each edit as a change of its own, and undoes them in another order. Gives the file in between. */
function editAndUndo(document, items, wanted, ranks) {
  const done = items.flatMap(({ key, block }, index) =>
    wanted[index] === 'keep'
      ? []
      : { key, block, rank: ranks[index], text: wanted[index] === 'retire' ? null : NEW_TEXT },
  );
  const changed = done.reduce((now, { key, text }) => reread(edited(now, [{ key, text }])), document);
  const undone = done
    .toSorted((a, b) => a.rank - b.rank)
    .reduce((now, { key, block }) => reread(edited(now, [{ key, text: block.item.text, earlier: block }])), changed);
  expect(undone.text).toBe(document.text);
  return changed.text;
}

test('in Markdown every byte outside the changed items stays, and an undo in any order gives the file back', () => {
  fc.assert(
    fc.property(markdownFile, fates, order, (pieces, wanted, ranks) => {
      const document = read(pieces.map(({ raw }) => raw).join(''));
      const items = itemsOf(document).filter(({ block }) => !block.item.fixed);
      expect(items.map(({ block }) => block.item.text)).toEqual(pieces.flatMap(({ text }) => text ?? []));

      let index = 0;
      const expected = pieces.map(({ raw, text, marker }) => {
        const fate = text ? wanted[index++] : 'keep';
        return { keep: raw, retire: '', rewrite: marker + NEW_TEXT + /[\r\n]*$/.exec(raw)[0] }[fate];
      });
      expect(editAndUndo(document, items, wanted, ranks)).toBe(expected.join(''));
    }),
    SEEDED,
  );
});

test("in a memory server's file likewise", () => {
  const style = fc.record({
    comma: fc.constantFrom(',', ', '),
    ending: fc.constantFrom('\n', '\r\n'),
    isObject: fc.boolean(),
    mark: fc.constantFrom('', '\uFEFF'),
  });
  const entities = fc.array(fc.array(sentence, { maxLength: 4 }), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(style, entities, fates, order, ({ comma, ending, isObject, mark }, lists, wanted, ranks) => {
      const one = (text) => (isObject ? `{"text": ${JSON.stringify(text)}}` : JSON.stringify(text));
      const fileOf = (all) =>
        mark +
        [
          ...all.map(
            (texts, n) =>
              `{"type":"entity"${comma}"name":"e${n}","observations":[${texts.map(one).join(comma)}],"n":1.0}`,
          ),
          '{"type":"relation","x":12345678901234567891}',
        ].join(ending);
      const document = read(fileOf(lists), 'memory.json');

      let index = 0;
      const expected = lists.map((texts) =>
        texts.flatMap((text) => ({ keep: text, retire: [], rewrite: NEW_TEXT })[wanted[index++]]),
      );
      expect(editAndUndo(document, itemsOf(document), wanted, ranks)).toBe(fileOf(expected));
    }),
    SEEDED,
  );
});

describe('two items of one text', () => {
  const areTogether = (text) => {
    const [a, b] = itemsOf(read(text))
      .map(({ block }) => block.item)
      .filter((item) => item.text === 'x');
    return String(a.context) === String(b.context);
  };

  test.each([
    '- x\n* x',
    '# A\n- x\n\n- x',
    '# A\n- x\n# B\n- y\n# A\n- x',
    '- p\n  - x\n  - y\n  - x',
    '- x\n- p\n  - Never:\n  - y\n- x',
    '- Do:\n- x\n- y\n- x',
  ])('are together in %j', (text) => expect(areTogether(text)).toBe(true));

  test.each([
    "## Do\n- x\n## Don't\n- x",
    "**Do:**\n- x\n\n**Don't:**\n- x",
    "Do\n\nFor example:\n- x\n\nDon't\n\nFor example:\n- x",
    '# A\n## Do\n- x\n# B\n## Do\n- x',
    '- Good\n  - x\n- Bad\n  - x',
    '- p\n  - x\n\n  But never:\n  - x',
    'Do\n--\n- x\n\nNever\n--\n- x',
    '<good>\n\n- x\n\n</good>\n<bad>\n\n- x',
    '- x\n\n1. x',
    '- Do:\n- x\n- Never:\n- x',
    '- **Do**\n- x\n- **Never**\n- x',
    '- x\n- y\n**Never do these**\n- x',
    '- p\n  - Do:\n  - x\n  - Never:\n  - x',
    '- Good\n- Example\n  - x\n- Bad\n- Example\n  - x',
    '{"name":"Ada","observations":["x"]}\n{"name":"Ada","observations":["x"]}',
  ])('are apart in %j', (text) => expect(areTogether(text)).toBe(false));
});

test.each(['1. x\n2. y', '- x\n  - child', '- x\n\n  ```\n  code\n  ```', '- Like so:\n\n```\ncode\n```'])(
  'the first item of %j is never taken out',
  (text) => {
    const document = read(text);
    expect(edited(document, [{ key: itemsOf(document)[0].key, text: null }])).toBeUndefined();
  },
);

test.each(['x\n\ny', 'x\n- y', '# x', 'x\n---', '```'])(
  'the text %j is refused, since it would be more than an item',
  (text) => {
    const document = read('- a\n- b\n');
    expect(edited(document, [{ key: itemsOf(document)[0].key, text }])).toBeUndefined();
  },
);

test('a text of several lines stays inside its item', () => {
  const document = read('- p\r\n  * a\r\n  * b');
  const { text } = edited(document, [{ key: itemsOf(document)[2].key, text: 'c\nEarlier (2026-01-01): b' }]);
  expect(text).toBe('- p\r\n  * a\r\n  * c\r\n    Earlier (2026-01-01): b');
});
