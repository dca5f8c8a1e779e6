import { countTokens } from 'gpt-tokenizer/encoding/cl100k_base';
import { unique } from '../../../src/collections.ts';
import { type DataSet, type DatedMemory, mentions, type Question, stateOf } from './data-set.ts';
import type { Hit } from './play.ts';

export const TOP_HITS = 5;
export const TOKEN_BUDGET = 500;

export const tokensIn = (text: string): number => countTokens(text, { disallowedSpecial: new Set() });

export interface Found {
  current: boolean;
  outdated: boolean;
}

/** What an application that reads the first five hits, or the first 500 tokens, would learn. */
export function scoreQuestion({ memories }: DataSet, question: Question, hits: Hit[]) {
  const evidence = memories.filter(({ fact }) => fact === question.evidence);
  const answer = evidence.findLast(({ date }) => !question.when || date === question.when)!;
  const older = question.when ? [] : evidence.filter((memory) => stateOf(memory) !== stateOf(answer));
  const [givesAnswer, ...givesOlder] = [answer, ...older].map((memory) => recogniser(memories, memory));

  function find(some: Hit[]): Found {
    const lines = some.flatMap(linesOf);
    const current = lines.filter(({ isEarlier }) => !isEarlier);
    return {
      current: question.when
        ? lines.some(({ text, dates }) => givesAnswer!(text) && dates.includes(question.when!))
        : current.some(({ text }) => givesAnswer!(text)),
      outdated: current.some(({ text }) => givesOlder.some((gives) => gives(text, answer.value))),
    };
  }
  const kind = question.when ? 'when' : older.length > 0 ? 'changed' : 'unchanged';
  return { question, kind, top: find(hits.slice(0, TOP_HITS)), budget: find(withinBudget(hits)) };
}

export type Score = ReturnType<typeof scoreQuestion>;

/**
 * Whether a line gives a memory's value. Other memories' own words are taken out first, since "30 days" may be a
 * return window or payment terms. A model's rewording counts if it has the value, and not the one in `unless`.
 */
function recogniser(memories: DatedMemory[], memory: DatedMemory) {
  const value = memory.value!;
  const linesWithValue = (own: boolean) =>
    unique(
      memories
        .filter((other) => (stateOf(other) === stateOf(memory)) === own)
        .flatMap(({ content }) => content.split('\n').filter((line) => mentions(line, value))),
    );
  const [own, others] = [linesWithValue(true), linesWithValue(false)];
  return (line: string, unless?: string): boolean => {
    const rest = others
      .filter((other) => !own.some((text) => text.includes(other) && line.includes(text)))
      .reduce((text, other) => text.replaceAll(other, ' '), line);
    return own.some((text) => rest.includes(text)) || (mentions(rest, value) && !(unless && mentions(rest, unless)));
  };
}

/** A line that cems dated has those dates, and any other has its memory's. */
function linesOf({ content, created_at }: Hit) {
  let isEarlier = false;
  return content.split('\n').map((text) => {
    isEarlier = text.startsWith('Earlier (') || (isEarlier && text.startsWith('  '));
    const written = /^Earlier \(([\d-]+)\)|\((?:said )?([\d, -]{10,})\)$/.exec(text);
    return { text, isEarlier, dates: written?.[1] ?? written?.[2] ?? created_at ?? '' };
  });
}

/** The hits in order, up to the last whole line that fits. */
function withinBudget(hits: Hit[]): Hit[] {
  let room = TOKEN_BUDGET;
  const fits = (line: string) => {
    if (room >= 0) room -= tokensIn(`${line}\n`);
    return room >= 0;
  };
  return hits.map((hit) => ({ ...hit, content: hit.content.split('\n').filter(fits).join('\n') }));
}
