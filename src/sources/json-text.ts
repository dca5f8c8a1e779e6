// JSON as text. Parsing and printing it again would round a long number, and turn 1.0 into 1.
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';

export const rawOf = (json: string, { offset, length }: Node): string => json.slice(offset, offset + length);

/** An object's members as they are written, by name. Anything else has none. */
export function membersOf(json: string | null | undefined): Map<string, string> | undefined {
  const tree = json?.trimStart().startsWith('{') ? parseTree(json) : undefined;
  return tree && new Map(tree.children!.map(({ children }) => [children![0]!.value, rawOf(json!, children![1]!)]));
}

export function rawAt(json: string, path: string[]): string | undefined {
  const node = findNodeAtLocation(parseTree(json)!, path);
  return node && rawOf(json, node);
}

/** Replaces one value and no other byte. Only a member of the outermost object can be added or removed. */
export function withRaw(json: string, path: string[], raw: string | undefined): string {
  const node = findNodeAtLocation(parseTree(json)!, path);
  if (node && raw !== undefined) return json.slice(0, node.offset) + raw + json.slice(node.offset + node.length);
  if (!node && raw === undefined) return json;
  const members = [...membersOf(json)!.set(path[0]!, raw ?? '')].filter(([, value]) => value);
  return `{${members.map(([name, value]) => `${JSON.stringify(name)}: ${value}`).join(', ')}}`;
}

export const stringIn = (raw: string | undefined): string | undefined =>
  raw?.startsWith('"') ? JSON.parse(raw) : undefined;

/** As Python's `json.dumps(value, sort_keys=True, ensure_ascii=False)`. */
export function asPythonDumps(json: string, node = parseTree(json)!): string {
  const { type, children = [] } = node;
  if (type === 'array') return `[${children.map((child) => asPythonDumps(json, child)).join(', ')}]`;
  if (type !== 'object') return type === 'string' ? JSON.stringify(node.value) : rawOf(json, node);
  const members = children
    .map((property) => property.children as [Node, Node])
    .sort(([a], [b]) => Buffer.compare(Buffer.from(a.value), Buffer.from(b.value)));
  return `{${members.map((member) => member.map((each) => asPythonDumps(json, each)).join(': ')).join(', ')}}`;
}
