// Quadratic time on any of these texts would outlast the timeout.
import { expect, test } from 'vitest';
import { wrap } from '../../src/cli/render/layout.ts';
import { safeLine } from '../../src/cli/render/safe-text.ts';
import { builtinEmbedder } from '../../src/models/builtin-embedder.ts';
import { hasEveryWord, inventedIn, missingFrom } from '../../src/rules/floor.ts';
import { chunksMatch } from '../../src/rules/memory.ts';
import { sameWording } from '../../src/rules/same-wording.ts';
import { checkFile } from '../../src/transfer/check-file.ts';

const megabyteOf = (unit) => `x'${unit.repeat(1_000_000 / Buffer.byteLength(unit))}x`;

test.each(['$', ' ', 'a', '\ufffd', '\u0301\u0323'])(
  'a megabyte of %j is compared, embedded and shown',
  async (unit) => {
    const text = megabyteOf(unit);

    expect(sameWording(text, `${text}.`)).toBe(true);
    expect([...missingFrom(text, 'x'), ...inventedIn('x', [text])]).toEqual([]);
    expect(hasEveryWord('y', text)).toBe(false);
    expect(chunksMatch(text, [{ content: text }])).toBe(true);
    expect(await builtinEmbedder().embed([text])).toHaveLength(1);
    expect(wrap(safeLine(text)) === text).toBe(true);
  },
);

test('a great many lost quotations are all found', () => {
  const quoting = (last) => Array.from({ length: 40_000 }, (_, n) => `"aaaaaaaaaaaaaaaa${n}${last}"`).join(' ');

  expect(missingFrom(quoting('c'), quoting('b'))).toHaveLength(40_000);
});

test.each([
  ['alone', '', /no header/],
  ['after a column name', 'content', /no header/],
  ['below a header', 'content,tags\n', /4 MB/],
])('a 99 MB line of commas %s is refused', async (_, start, cause) => {
  async function* bytes() {
    yield Buffer.from(start);
    for (let megabytes = 0; megabytes < 99; megabytes++) yield Buffer.alloc(1_000_000, ',');
  }

  await expect(checkFile(bytes())).rejects.toThrow(cause);
});
