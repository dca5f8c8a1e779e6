import { type DataSet, stateOf } from './data-set.ts';

type Shown = { id: number; text: string };

const longest = (memories: { text: string }[]) =>
  memories.reduce((a, b) => (b.text.length > a.text.length ? b : a)).text;

/**
 * A chat model that answers from the labels. It writes nothing of its own: of several wordings it takes the longest,
 * and it never shortens a memory or joins two facts. The simulated provider answers the decoys.
 */
export function labelledModel({ memories }: DataSet) {
  const byText = new Map(memories.map((memory) => [memory.content.replace(/\s+/g, ' '), memory]));
  const labelsOf = (text: string) =>
    byText.get(text.replace(/\s+/g, ' ').replace(/ \(said [\d, -]+\)$/, '')) ?? { content: text, date: '' };
  const saysSame = (a: string, b: string) => stateOf(labelsOf(a)) === stateOf(labelsOf(b));
  const disagree = (a: string, b: string) =>
    labelsOf(a).fact !== undefined && labelsOf(a).fact === labelsOf(b).fact && !saysSame(a, b);

  return {
    judge(a: string, b: string) {
      if (saysSame(a, b)) return { relation: 'duplicate', covered_by: b.length > a.length ? 'b' : 'a' };
      return disagree(a, b) ? 'conflicting' : 'related';
    },
    merge: longest,
    condense({ memories: shown }: { memories: Shown[] }) {
      const groups = Map.groupBy(shown, ({ text }) => stateOf(labelsOf(text)));
      return Array.from(groups.values(), (group) => ({ text: longest(group), sources: group.map(({ id }) => id) }));
    },
    check({ kind, text, sources }: { kind: string; text: string; sources: Shown[] }) {
      const held = sources.filter((source) => (kind === 'replaces' ? disagree : saysSame)(text, source.text));
      return { sound: held.length > 0, holds_for: held.map(({ id }) => id) };
    },
  };
}
