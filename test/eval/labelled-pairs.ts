import { readFileSync } from 'node:fs';

export interface LabelledPair {
  a: string;
  b: string;
  label: 'duplicate' | 'conflicting' | 'different';
  /** A model's recorded answers, and the cosine that the pair had then. */
  recorded?: { covered_by?: string; merged?: string; cosine: number };
}

const NLI_LABELS = { entailment: 'duplicate', contradiction: 'conflicting', neutral: 'different' };

/** The pairs of each record in PAWS, Breaking NLI, SemAntoNeg, or JSON Lines of `{a, b, label}` or `{a, b, relation}`. */
export function readLabelledPairs(path: string): LabelledPair[][] {
  const lines = readFileSync(path, 'utf8').trim().split(/\r?\n/);
  if (path.endsWith('.tsv')) {
    const rows = lines.slice(1).map((line) => line.split('\t'));
    return rows.map(([, a, b, label]) => [{ a, b, label: label === '1' ? 'duplicate' : 'different' }]);
  }
  return lines.map((line, index) => {
    const { a, b, label, sentence1, sentence2, gold_label, input, sentences, relation, ...recorded } = JSON.parse(line);
    if (relation)
      return [{ a, b, label: Object.values(NLI_LABELS).includes(relation) ? relation : 'different', recorded }];
    if (gold_label) return [{ a: sentence1, b: sentence2, label: NLI_LABELS[gold_label] }];
    if (sentences) return sentences.map((b, at) => ({ a: input, b, label: at === label ? 'duplicate' : 'different' }));
    if (a && b && Object.values(NLI_LABELS).includes(label)) return [{ a, b, label }];
    throw new Error(`Line ${index + 1} needs "a", "b" and a "label" of duplicate, conflicting or different.`);
  });
}
