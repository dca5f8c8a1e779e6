// The file of the MCP memory server: JSON Lines of entities and relations. A memory is an observation.
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import { rawOf, withRaw } from '../json-text.ts';
import { type Block, type Format, numbered, Unusable } from './format.ts';
import { markLogEntries } from './repeats.ts';

/** Some forks write an observation as an object. */
const TEXT_KEYS = ['text', 'content'];
const textKeyOf = (node: Node) => TEXT_KEYS.find((key) => findNodeAtLocation(node, [key])?.type === 'string');

function treeOf(line: string, number: number): Node {
  try {
    if (JSON.parse(line)?.constructor === Object) return parseTree(line)!;
  } catch {}
  throw new Unusable(`is damaged: line ${number} is not one JSON object`);
}

function blocksOf(line: string, number: number, names: Map<string, number>): Block[] {
  if (!line.trim()) return [{ raw: line }];
  const tree = treeOf(line, number);
  const [name, list] = ['name', 'observations'].map((key) => findNodeAtLocation(tree, [key]));
  const nodes = list?.type === 'array' ? list.children! : undefined;
  if (!nodes) return [{ raw: line }];
  if (name?.type !== 'string') throw new Unusable(`is damaged: line ${number} has observations, but no name`);

  const entity = numbered(names, name.value);
  const endOf = ({ offset, length }: Node) => offset + length;
  const gapBefore = (index: number) =>
    nodes[index - 1] && nodes[index] && line.slice(endOf(nodes[index - 1]!), nodes[index]!.offset);
  const observations = nodes.map((node, index): Block => {
    const key = node.type === 'object' ? textKeyOf(node) : undefined;
    const text: unknown = key ? findNodeAtLocation(node, [key])!.value : node.value;
    // An object's other fields would go with it, so it is compared only with those that have the same.
    const others = key && node.children!.length > 1 ? withRaw(rawOf(line, node), [key], undefined) : [];
    const item = typeof text === 'string' ? { text, context: [entity, others].flat() } : undefined;
    return { raw: rawOf(line, node), item, gaps: [gapBefore(index), gapBefore(index + 1)] };
  });
  const middle = list!.offset + Math.floor(list!.length / 2);
  const [start, end] = nodes[0] ? [nodes[0].offset, endOf(nodes.at(-1)!)] : [middle, middle];
  return [{ raw: line.slice(0, start) }, ...observations, { raw: line.slice(end) }];
}

export const memoryGraph: Format = {
  split(text) {
    const [, mark, rest] = /^(\uFEFF?)(.*)$/s.exec(text)!;
    const lines = rest!.match(/[^\n]*\n|[^\n]+/g) ?? [];
    const names = new Map<string, number>();
    const blocks = lines.flatMap((line, index) => blocksOf(line, index + 1, names));
    markLogEntries(blocks.flatMap(({ item }) => item ?? []));
    return [...(mark ? [{ raw: mark }] : []), ...blocks];
  },

  join: (blocks) =>
    blocks
      .map(({ raw, gaps }, index) => {
        const next = gaps && blocks[index + 1]?.gaps;
        return next ? raw + (gaps[1] ?? next[0] ?? gaps[0] ?? next[1] ?? ',') : raw;
      })
      .join(''),

  reword: (raw, text) => withRaw(raw, raw.startsWith('{') ? [textKeyOf(parseTree(raw)!)!] : [], JSON.stringify(text)),
};
