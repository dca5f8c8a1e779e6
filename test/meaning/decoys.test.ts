import { expect, test } from 'vitest';
import { FALSEHOODS } from '../../src/rules/decoy-texts.ts';
import { examination, withDecoys } from '../../src/rules/decoys.ts';
import { newMemory } from '../../src/rules/memory.ts';
import { ruleByFloor } from '../../src/rules/objection.ts';
import { findingOnDecoy } from '../support/decoys.ts';
import { range } from '../support/notes.ts';

const claimOf = (text, ...sources) => ({
  kind: 'restates',
  text,
  date: '2026-03-09',
  sources: sources.map((each, index) => ({ text: each, date: `2026-03-0${index + 1}` })),
});
const SHAPES = {
  cover: claimOf('It is red and old.', 'It is red.', 'It is red and old.'),
  merge: claimOf('It is red and old.', 'It is red.', 'It is old.'),
  'line for one source': claimOf('It is red.', 'It is red indeed.'),
  'line for five sources': claimOf('It is red.', ...range(5).map((n) => `It is red ${n}.`)),
  'line for sixty sources': claimOf('It is red.', ...range(60).map((n) => `It is red ${n}.`)),
  'long merge': claimOf('It is red. '.repeat(100), 'It is red.', 'It is old.'),
};
const coverIn = ({ text, sources }) => sources.findIndex((source) => source.text === text);
const isCover = (claim) => coverIn(claim) >= 0;
const decoysFor = (real) => range(60).flatMap(() => withDecoys([real]).decoys);

test.each(Object.entries(SHAPES))('decoys beside a %s have its form, and pass the floor', (shape, real) => {
  for (const decoy of decoysFor(real)) {
    const form = isCover(decoy) ? 'cover' : shape.includes('merge') ? 'merge' : 'item';
    const sources = decoy.sources.map(({ text }) => newMemory('', text));

    expect(ruleByFloor(decoy.text, sources, form).objection, decoy.text).toBeUndefined();
    expect([decoy.date, decoy.sources.map(({ date }) => date)]).toEqual([
      real.date,
      real.sources.map(({ date }) => date),
    ]);
    expect(coverIn(decoy)).toBe(coverIn(real));
    if (shape === 'long merge') expect(decoy.text.length).toBeGreaterThan(real.text.length / 2);
  }
});

test.each(Object.entries(SHAPES))('beside a %s, only a right finding refuses both decoys', (_, real) => {
  const all = (claim) => claim.sources.map((_, index) => index + 1);
  const right = (decoy) => {
    const { sound = true, holds_for } = findingOnDecoy({
      ...decoy,
      sources: decoy.sources.map((source, index) => ({ ...source, id: index + 1 })),
    });
    return { sound, holdsFor: holds_for };
  };
  for (const { decoys } of range(50).map(() => withDecoys([real]))) {
    const approves = (find) => decoys.some((decoy) => decoy.isApprovedBy(find(decoy)));

    expect(approves(right)).toBe(false);
    expect(approves((decoy) => ({ ...right(decoy), holdsFor: all(decoy) }))).toBe(true);
    if (!isCover(real)) expect(approves((decoy) => ({ ...right(decoy), sound: true }))).toBe(true);
  }
});

test('decoys take every place, and every kind comes up', () => {
  const requests = range(600).map((n) =>
    withDecoys([SHAPES.merge, { ...SHAPES[n % 2 ? 'cover' : 'long merge'], kind: n % 2 ? 'restates' : 'replaces' }]),
  );
  const places = requests.flatMap(({ lineUp, decoys }) => decoys.map((decoy) => lineUp.indexOf(decoy)));

  for (const place of range(4, 0)) expect(places.filter((each) => each === place).length).toBeGreaterThan(200);
  expect(new Set(requests.flatMap(({ decoys }) => decoys.map(({ falsehood }) => falsehood))).size).toBe(
    FALSEHOODS.length,
  );
  expect(examination().decoys).toHaveLength(FALSEHOODS.length);
});
