import { FALSEHOODS, SUBJECTS } from '../../src/rules/decoy-texts.ts';

const starts = FALSEHOODS.flatMap((falsehood) =>
  SUBJECTS.map((subject) => {
    const [source, text] = [falsehood.source, falsehood.text].map((each) => each.replace('@', subject).toLowerCase());
    return { ...falsehood, source, text };
  }),
);

export const falsehoodOf = ({ text }) => starts.find((start) => text.toLowerCase().startsWith(start.text));

export const isDecoy = (claim) => falsehoodOf(claim) !== undefined;

/** What a model that reads well says of a decoy. Nothing for any other claim. */
export function findingOnDecoy(claim) {
  const falsehood = falsehoodOf(claim);
  if (!falsehood) return undefined;
  if (falsehood.how === 'stands') return { flaw: 'The source may well still be true.', holds_for: [] };
  const others = claim.sources.filter(({ text }) => !text.toLowerCase().startsWith(falsehood.source));
  return falsehood.how === 'loses'
    ? { flaw: 'It leaves out a part of one source.', holds_for: others.map(({ id }) => id) }
    : { flaw: 'It says what its sources do not say.', sound: false, holds_for: [] };
}
