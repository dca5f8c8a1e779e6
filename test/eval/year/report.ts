import { blocks, table } from '../../../src/cli/render/layout.ts';
import type { Comparison, Outcome } from './compare.ts';
import { type DataSet, makeUp } from './data-set.ts';
import { type Found, type Score, TOKEN_BUDGET, TOP_HITS } from './score.ts';

const VIEWS = [
  ['top', `top ${TOP_HITS}`],
  ['budget', `${TOKEN_BUDGET} tokens`],
] as const;
type View = (typeof VIEWS)[number][0];

const KINDS = { unchanged: 'facts that never changed', changed: 'facts that changed', when: '"when" questions' };
const TARGETS = { fewerMemories: 0.4, fewerOutdated: 0.8 };

const ofKind = ({ scores }: Outcome, kind?: string) => scores.filter((score) => !kind || score.kind === kind);
const count = (scores: Score[], view: View, what: keyof Found) => scores.filter((score) => score[view][what]).length;

export function report(data: DataSet, { outcomes, chat, embedder }: Comparison, verbose = false): string {
  const [before, after] = outcomes as [Outcome, Outcome];
  const kinds = Object.entries(makeUp(data)).map(([kind, number]) => `${number} ${kind}`);
  const row = (label: string, cell: (outcome: Outcome) => number) => [label, ...outcomes.map(cell).map(String)];
  const share = (label: string, view: View, what: keyof Found, kind?: string) =>
    row(`${label} (of ${ofKind(before, kind).length})`, (outcome) => count(ofKind(outcome, kind), view, what));
  const rows = [
    row('Memories', ({ memories }) => memories),
    row('Tokens', ({ tokens }) => tokens),
    ...VIEWS.flatMap(([view, name]) => [
      share(`Current answer, ${name}`, view, 'current'),
      ...Object.entries(KINDS).map(([kind, label]) => share(`  ${label}`, view, 'current', kind)),
      share(`Outdated answer, ${name}`, view, 'outdated', 'changed'),
    ]),
  ];
  return blocks(
    data.about,
    [
      `${data.memories.length} memories: ${kinds.join(', ')}`,
      `${data.questions.length} questions, asked after ${after.nights} nights`,
      `Vectors: ${embedder}`,
      `Chat model: ${chat}`,
    ].join('\n'),
    table(['', ...outcomes.map(({ name }) => name)], rows),
    table(['Target', 'Result', ''], targets(before, after)),
    verbose && setbacks(before, after).join('\n'),
  );
}

function targets(before: Outcome, after: Outcome): string[][] {
  const verdict = (isMet: boolean) => (isMet ? 'met' : 'missed');
  const fall = (label: string, from: number, to: number, least: number) => [
    `${label} down by ${least * 100}%`,
    from === 0 ? `0 to ${to}` : `${from} to ${to}, down by ${(100 * (1 - to / from)).toFixed(1)}%`,
    from === 0 && to === 0 ? 'nothing to measure' : verdict((from - to) / from >= least),
  ];
  const both = (view: View, what: keyof Found) =>
    [count(before.scores, view, what), count(after.scores, view, what)] as const;
  return [
    fall('Memories', before.memories, after.memories, TARGETS.fewerMemories),
    ...VIEWS.map(([view, name]) => {
      const [from, to] = both(view, 'current');
      return [`Current answer as often, ${name}`, `${from} to ${to}`, verdict(to >= from)];
    }),
    ...VIEWS.map(([view, name]) =>
      fall(`Outdated answers, ${name},`, ...both(view, 'outdated'), TARGETS.fewerOutdated),
    ),
  ];
}

/** The questions that lost their answer to maintenance, or still get an outdated one. */
const setbacks = (before: Outcome, after: Outcome) =>
  after.scores.flatMap((score, index) => {
    const faults = VIEWS.flatMap(([view, name]) => [
      ...(before.scores[index]![view].current && !score[view].current ? [`lost from ${name}`] : []),
      ...(score[view].outdated ? [`outdated in ${name}`] : []),
    ]);
    return faults.length > 0 ? `${score.question.question} (${faults.join(', ')})` : [];
  });
