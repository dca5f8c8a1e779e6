import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitIntoChunks } from '../../src/models/chunking.ts';
import { splitEarlier, withEarlier } from '../../src/rules/earlier.ts';
import { chunksMatch } from '../../src/rules/memory.ts';

const text = fc
  .array(fc.constantFrom('word', '🐕', ' ', '  ', '\n', '\r\n', '```', 'Earlier (soon): '), { maxLength: 12 })
  .map((parts) => `a${parts.join('')}z`);

test('any text comes back from an earlier line as it was, and the chunks keep the current part apart', async () => {
  await fc.assert(
    fc.asyncProperty(text, text, async (current, old) => {
      const earlier = [{ day: '2026-09-06', text: old }];
      const whole = withEarlier(current, earlier);
      const [chunks] = await splitIntoChunks([whole]);

      expect(splitEarlier(whole)).toEqual({ current, earlier });
      expect(splitEarlier(`${whole}\n`).current).toBe(current);
      expect([chunks[0].content, chunksMatch(whole, chunks)]).toEqual([current, true]);
    }),
    { seed: 14 },
  );
});

test.each(['Earlier (2026-09-06): it rained.', 'It is dry.\nEarlier (2026-09-06): it rained.\nIt may rain again.'])(
  '%j is current as a whole',
  (content) => {
    expect(splitEarlier(content)).toEqual({ current: content, earlier: [] });
  },
);
