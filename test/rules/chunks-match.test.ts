import { expect, test } from 'vitest';
import { chunksMatch } from '../../src/rules/memory.ts';

const TEXT = 'Open the valve. Wait a minute. Close the valve.';

test.each([
  ['the whole text', [TEXT], true],
  ['overlapping parts', ['Open the valve. Wait a', 'Wait a minute. Close the valve.'], true],
  ['adjoining parts', ['Open the valve.', 'Wait a minute. Close the valve.'], true],
  ['nothing', [], false],
  ['a missing start', ['Wait a minute. Close the valve.'], false],
  ['a missing middle', ['Open the valve.', 'Close the valve.'], false],
  ['a missing end', ['Open the valve. Wait a minute.'], false],
  ['an earlier text', ['Open the valve. Wait an hour. Close the valve.'], false],
])('chunks that hold %s', (_, chunks, match) => {
  expect(
    chunksMatch(
      TEXT,
      chunks.map((content) => ({ content })),
    ),
  ).toBe(match);
});
