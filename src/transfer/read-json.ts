import { messageOf, UsageError } from '../errors.ts';
import { MAX_DOCUMENT_CHARACTERS, tooLarge } from './read-lines.ts';
import { type Entry, entriesIn, recordsIn } from './shapes.ts';

const MOST_NESTING = 64;

export const opensJson = (line = ''): boolean => /^\s*(\{|\[(?!\p{L}))/u.test(line);

/** JSON Lines stream. A document that spans lines loads whole. */
export async function* readJson(lines: AsyncIterable<string>, [first = '', second]: string[]): AsyncGenerator<Entry> {
  const isWhole = (line = '') => opensJson(line) && 'value' in parse(line);
  const firstIsBroken = !/\[\s*(\{|$)/.test(first) && isWhole(second);
  if (!opensJson(first) || second === undefined || isWhole(first) || firstIsBroken) {
    let number = 0;
    for await (const line of lines) {
      number++;
      if (!line.trim()) continue;
      const parsed = parse(line);
      if ('value' in parsed) yield* entriesOf(parsed.value, `line ${number}`);
      else yield { where: `line ${number}`, problem: parsed.problem };
    }
    return;
  }

  let document = '';
  for await (const line of lines) {
    document += line;
    if (document.length > MAX_DOCUMENT_CHARACTERS) throw tooLarge();
  }
  const parsed = parse(document);
  if ('value' in parsed) return yield* entriesOf(parsed.value);
  const line = parsed.position === undefined ? '' : ` at line ${document.slice(0, parsed.position).split('\n').length}`;
  throw new UsageError(`The file cannot be read${line}: ${parsed.problem}. Repair it, or export it again.`);
}

function* entriesOf(value: unknown, line?: string): Generator<Entry> {
  const list = recordsIn(value);
  for (const [index, record] of (list?.records ?? [value]).entries()) {
    const where = list ? `${line ? `${line}, ` : ''}record ${index + 1}` : (line ?? 'the document');
    yield* entriesIn(record, where, list?.recordsUse);
  }
}

function parse(text: string): { value: unknown } | { problem: string; position?: number } {
  if (nestsTooDeep(text)) return { problem: `it is nested more than ${MOST_NESTING} deep` };
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    return { problem: 'it is not complete JSON', position: position ? Number(position) : undefined };
  }
}

function nestsTooDeep(text: string): boolean {
  let [depth, quoted] = [0, false];
  for (let index = 0; index < text.length && depth <= MOST_NESTING; index++) {
    const character = text[index];
    if (character === '"') quoted = !quoted;
    else if (quoted) index += Number(character === '\\');
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
  }
  return depth > MOST_NESTING;
}
