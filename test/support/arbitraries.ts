import * as fc from 'fast-check';

// One seed, so that a failure is the same on every machine. CEMS_TEST_EFFORT multiplies the number of cases.
export const EFFORT = Number(process.env.CEMS_TEST_EFFORT ?? 1);
fc.configureGlobal({ seed: 20_270_102, numRuns: 200 * EFFORT });

export const word = fc.constantFrom(
  ...'kiln valve crate pallet boiler ladder cools leaks holds needs wet spare'.split(' '),
);

export const words = fc.uniqueArray(word, { minLength: 3, maxLength: 8 });

/** Anything that a memory may hold, with more of the awkward pieces than chance would give. */
export const anyText = fc
  .array(
    fc.oneof(
      word,
      fc.constantFrom('not', "don't", 'The', '4.2', '/srv/a', '`', '"', "'", '.', '?', ',', '\n', '  ', '不可以', 'é'),
      fc.string({ unit: 'grapheme', maxLength: 5 }),
    ),
    { minLength: 1, maxLength: 14 },
  )
  .map((parts) => parts.join(' '));

export const forAll = (...args) => fc.assert(fc.property(...args));
