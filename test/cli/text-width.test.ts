import libraryWidth from 'string-width';
import { expect, test } from 'vitest';
import { stringWidth } from '../../src/cli/render/text-width.ts';

test.each(['', 'plain ~ text', '\x1b[2mdim\x1b[22m', '▁▂▃▄▅▆▇█', 'a\tb', '日本語', 'e\u0301', '👩‍💻 ok'])(
  'the width of %j is what the library says, whether or not that is loaded for it',
  (text) => expect(stringWidth(text)).toBe(libraryWidth(text)),
);
