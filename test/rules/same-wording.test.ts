import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sameWording } from '../../src/rules/same-wording.ts';
import { anyText, forAll, words } from '../support/arbitraries.ts';

test.each([
  ['spacing', 'Rinse  moulds\tafter use ', 'Rinse moulds after use'],
  ['a final full stop', 'Rinse moulds.', 'Rinse moulds'],
  ['a final exclamation mark', 'Rinse moulds!', 'Rinse moulds.'],
  ['a final full stop after a number', 'Use bay 4.', 'Use bay 4'],
  ['a Chinese full stop', '用完后冲洗模具。', '用完后冲洗模具'],
  ['opening capitals', 'Rinse moulds. Dry them.', 'rinse moulds. dry them.'],
  ['the word "the"', 'The foreman signs the log', 'Foreman signs log'],
  ['quotation marks', 'Label it “fragile”', "Label it 'fragile'"],
  ['apostrophes', 'Don’t stack them', "Don't stack them"],
  ['Unicode composition', 'Caf\u00e9 opens early', 'Cafe\u0301 opens early'],
  ['line endings', 'one:\r\n  two', 'one:\n  two'],
  ['bold', '**Never** stack **wet crates**.', 'Never stack wet crates'],
  ['a bold label', '**Safety:** wear gloves', 'Safety: wear gloves'],
  ['bold around code', 'Give it **`alt` text**.', 'Give it `alt` text.'],
  ['bold by underscores', 'Wear __thick gloves__ here', 'Wear thick gloves here'],
  ['quotes against backticks', 'Use the "function" keyword', 'Use the `function` keyword'],
  ['single quotes against backticks', "Limit 'use client'!", 'Limit `use client`.'],
  ['a semicolon against a long dash', 'Keep it dry; rust spreads', 'Keep it dry — rust spreads'],
  ['a semicolon against an unspaced dash', 'Keep it dry; the rust spreads', 'Keep it dry—the rust spreads'],
  ['a semicolon against a hyphen', 'Never use `any`; define a type', 'Never use "any" - define a type'],
  ['a hyphen before a clause', 'Keep it light; it runs often', 'Keep it light - it runs often'],
  ['a hyphen before an order', 'Dry them; never stack them', 'Dry them - never stack them'],
  ['a dash before a name', 'Keep it dry; Ingrid checks', 'Keep it dry — Ingrid checks'],
])('%s may differ', (_, a, b) => {
  expect(sameWording(a, b)).toBe(true);
});

test.each([
  ['a decimal point', 'Add 1.5 litres', 'Add 15 litres'],
  ['a sign', 'Store at -5', 'Store at 5'],
  ['a comparison', 'Alert when load > 3', 'Alert when load < 3'],
  ['a comma', 'Stop, loading now', 'Stop loading now'],
  ['a question mark', 'It is safe?', 'It is safe'],
  ['a capital inside a sentence', 'Send it to us', 'Send it to US'],
  ['the case of an opening acronym', 'IT signs off', 'it signs off'],
  ['the case of a unit', 'Allow 5 Mb', 'Allow 5 MB'],
  ['"a" for "the"', 'Use a key', 'Use the key'],
  ['"the" inside a word', 'Go there now', 'Go re now'],
  ['a space inside a word', 'Ask the therapist', 'Ask the the rapist'],
  ['indentation', 'if ready:\n  go()\n  log()', 'if ready:\n  go()\nlog()'],
  ['spacing in code', 'Run `cut -d "  "`', 'Run `cut -d " "`'],
  ['a final dot that is an argument', 'Run git add .', 'Run git add'],
  ['a final pair of dots', 'Run cd ..', 'Run cd .'],
  ['a superscript', 'Allow 10² rows', 'Allow 102 rows'],
  ['an accent', 'Il a ou acheter', 'Il a où acheter'],
  ['an emoji', 'Release status ✅', 'Release status ❌'],
  ['a glob', 'Lint **/*.ts and **/*.js', 'Lint /*.ts and /*.js'],
  ['a glob around a folder', 'Skip **/dist/**', 'Skip /dist/'],
  ['a glob around a word', 'Skip *test* files', 'Skip test files'],
  ['a special name', 'Define __init__ and __del__', 'Define init and del'],
  ['a product', 'It is a * b * c', 'It is a b c'],
  ['a power', 'Allow 2**8 or 2**9', 'Allow 28 or 29'],
  ['unpacking', 'Call f(**a, **b)', 'Call f(a, b)'],
  ['stars in backticks', 'Type `a **b** c`', 'Type `a b c`'],
  ['stars in quotes', 'Type "a **b** c"', 'Type "a b c"'],
  ['a minus', 'Return x - y at once', 'Return x; y at once'],
  ['a minus in a formula', 'Set net = gross - tax for each', 'Set net = gross; tax for each'],
  ['a minus between words', 'Net is revenue - total costs', 'Net is revenue; total costs'],
  ['a minus set as a short dash', 'Net is revenue – total costs', 'Net is revenue; total costs'],
  ['a minus against a long dash', 'Net is revenue - total costs', 'Net is revenue — total costs'],
  ['a minus before what may be a verb', 'Net is price - use tax', 'Net is price; use tax'],
  ['a hyphen as an argument', 'Run git checkout - then pull', 'Run git checkout; then pull'],
  ['an argument before a clause', 'Run cd - it goes back', 'Run cd; it goes back'],
  ['a range of numbers', 'Use bays 3 — 5', 'Use bays 3; 5'],
  ['a range of days', 'Open Monday – Friday only', 'Open Monday; Friday only'],
  ['a range with a long dash', 'Open Monday—Friday', 'Open Monday; Friday'],
  ['a dash in backticks', 'Run `cat - notes now`', 'Run `cat; notes now`'],
  ['a flag', 'Run make --keep going', 'Run make; keep going'],
  ['the end of options', 'Run git checkout -- main now', 'Run git checkout; main now'],
  ['quotes around a variable', 'Pass "$HOME"', "Pass '$HOME'"],
  ['backticks around a variable', 'Pass "$HOME"', 'Pass `$HOME`'],
  ['a command substitution', 'Set day=`date`', 'Set day="date"'],
  ['backticks within quotes', 'Say "on `date` only"', 'Say "on "date" only"'],
  ['quotes in a fence', '```\nf(`a`)\n```', '```\nf("a")\n```'],
  ['case in backticks', 'Import `User`', 'Import "user"'],
  ['code against bare words', 'Never use `any` type', 'Never use any type'],
])('%s may not differ', (_, a, b) => {
  expect(sameWording(a, b)).toBe(false);
});

test('any text has the same wording as its decomposed form', () => {
  forAll(anyText, (text) => sameWording(text, text.normalize('NFD')));
});

test('the permitted differences combine', () => {
  forAll(words, fc.constantFrom(' ', '   ', ' the '), fc.constantFrom('', '.', '!'), (list, gap, end) => {
    const restyled = list.join(gap).replace(/^./, (first) => first.toUpperCase());
    expect(sameWording(list.join(' '), restyled + end)).toBe(true);
  });
});

test('adding, dropping or moving a word always changes the wording', () => {
  forAll(words, fc.nat(), (list, n) => {
    const at = n % (list.length - 1);
    const variants = [
      list.toSpliced(at, 0, 'not'),
      list.toSpliced(at, 1),
      list.toSpliced(at, 2, list[at + 1], list[at]),
    ];
    for (const variant of variants) expect(sameWording(list.join(' '), variant.join(' '))).toBe(false);
  });
});
