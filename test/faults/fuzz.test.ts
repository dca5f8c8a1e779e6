import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/errors.ts';
import { CallFailure } from '../../src/models/failures.ts';
import { parseReply } from '../../src/models/parse-reply.ts';
import { condenseMemories } from '../../src/models/tasks/condense-memories.ts';
import { judgePairs } from '../../src/models/tasks/judge-pairs.ts';
import { mergeMemories } from '../../src/models/tasks/merge-memories.ts';
import { newMemory } from '../../src/rules/memory.ts';
import { parseDate } from '../../src/transfer/parse-date.ts';
import { anyText, forAll } from '../support/arbitraries.ts';
import { recordsOf } from '../support/files.ts';

const oneOf = (words) => fc.constantFrom(...words.split(' '));

/** JSON whose keys and values are often those that a parser looks for. */
const jsonWith = (keys, values) =>
  fc.anything({
    key: oneOf(`${keys} __proto__ toString`),
    values: [oneOf(values), fc.nat(3), fc.double(), fc.boolean(), fc.constant(null), anyText],
    maxDepth: 4,
  });

/** A text with a piece of it replaced, or not. */
const damaged = (texts) =>
  fc
    .tuple(
      texts,
      fc.nat(120),
      fc.nat(4),
      fc.oneof(fc.constant(''), oneOf('" , { ] \\ \n \0 \ud800 ``` <think> </think>')),
    )
    .map(([text, at, length, insert]) => text.slice(0, at) + insert + text.slice(at + length));

const isStorable = (value) => !/\\u0000|\\ud[89a-f]/.test(JSON.stringify(value ?? null).replaceAll('\\\\', ''));

test('any reply gives checked answers or a named failure', () => {
  const [a, b] = [newMemory('', 'One.'), newMemory('', 'Two.')];
  const valid = fc.constantFrom(
    { verdicts: [{ id: 1, reason: 'Alike.', relation: 'duplicate', confidence: 0.9, covered_by: 'a' }] },
    { merged: [{ id: 1, text: 'One, two.' }] },
    { items: [{ text: 'One, two.', sources: [1, 2] }] },
  );
  const wild = jsonWith('verdicts merged items id text sources reason relation confidence covered_by', 'duplicate a b');

  forAll(damaged(fc.oneof(valid, wild).map(JSON.stringify)), (content) => {
    for (const task of [judgePairs, mergeMemories, condenseMemories('summary')]) {
      let answers;
      try {
        answers = task.read(parseReply({ finish_reason: 'stop', message: { content } }), [{ a, b, memories: [a, b] }]);
      } catch (error) {
        expect(error).toBeInstanceOf(CallFailure);
        continue;
      }
      expect([answers.length, isStorable(answers)]).toEqual([1, true]);
    }
  });
});

test('any file gives storable records or a usage error', () => {
  const json = jsonWith(
    'content memory results memories metadata categories tags id user_id agent_id created_at memory_type entityType name observations relationType from to shown_count scope',
    '2024-03-15 personal',
  );
  const csv = fc.array(fc.array(anyText, { maxLength: 3 })).map((rows) => ['content,tags', ...rows].join('\n'));
  const files = fc.oneof(
    json.map(JSON.stringify),
    json.map((value) => JSON.stringify([value], null, 1)),
    csv,
  );

  return fc.assert(
    fc.asyncProperty(damaged(files), async (text) => {
      const records = await recordsOf(text, { skipInvalid: true }).catch((error) => {
        expect(error).toBeInstanceOf(UsageError);
        return [];
      });
      expect(records.filter((record) => !record.content.trim() || !isStorable(record))).toEqual([]);
    }),
  );
});

test('quoted CSV cells come back as they were written', () => {
  const cells = fc.array(
    anyText.filter((text) => text.trim() && !/[\0\r]/.test(text)),
    { minLength: 1, maxLength: 5 },
  );

  return fc.assert(
    fc.asyncProperty(cells, fc.constantFrom(',', ';', '\t'), async (texts, delimiter) => {
      const rows = texts.map((text) => `"${text.replaceAll('"', '""')}"${delimiter}note`);
      const records = await recordsOf([`content${delimiter}category`, ...rows].join('\r\n'));
      expect(records.map(({ content }) => content)).toEqual(texts);
    }),
  );
});

const date = fc.date({ min: new Date('1980-01-01'), max: new Date('2100-01-01'), noInvalidDate: true });
const spellings = (at) => [
  at.toISOString(),
  at.toUTCString(),
  at.toString(),
  String(+at / 1000),
  ...['en-US', 'en-GB', 'de-DE', 'sv-SE'].map((locale) => at.toLocaleString(locale, { timeZone: 'UTC' })),
];

test('a written date is read as itself, or refused as ambiguous', () => {
  forAll(date, (at) => {
    for (const text of spellings(at)) {
      const time = parseDate(text);
      if (typeof time === 'string') expect(time).toMatch(/ambiguous/);
      else expect(Math.abs(time - at), text).toBeLessThan(1000);
    }
  });
});

test('a damaged date gives a plausible time or a reason', () => {
  forAll(damaged(date.chain((at) => fc.constantFrom(...spellings(at)))), (text) => {
    const time = parseDate(text);
    expect(typeof time === 'string' || (time > 0 && time < Date.UTC(2200))).toBe(true);
  });
});
