import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf, UsageError } from '../../../src/errors.ts';

const some = (what: string) => z.string(`must be ${what}`).trim().min(1, `must be ${what}`);
const day = z.iso.date('must be a day, as YYYY-MM-DD');

const memoryLine = z.strictObject({
  date: day,
  content: some('the text of the memory'),
  project: some('a name').optional(),
  category: some('a name').optional(),
  /** Memories of one fact repeat one another if their values are equal, and otherwise the later updates the earlier. */
  fact: some('a label that the memories of one fact share').optional(),
  /** The words of `content` that answer a question. */
  value: some('the words of the content that give the answer').optional(),
});

const questionLine = z.strictObject({
  question: some('the text to search for'),
  evidence: some('the "fact" of the memories that answer it'),
  /** Asks for the date of this memory of the fact, not for the latest value. */
  when: day.optional(),
});

export type DatedMemory = z.output<typeof memoryLine>;
export type Question = z.output<typeof questionLine>;
export interface DataSet {
  about?: string;
  /** Oldest first. */
  memories: DatedMemory[];
  questions: Question[];
}

const MOST_PROBLEMS = 10;

export const mentions = (text: string, value: string): boolean =>
  new RegExp(`(?<![\\p{sc=Latin}\\p{N}])${RegExp.escape(value)}(?![\\p{sc=Latin}\\p{N}])`, 'iu').test(text);

/** The same for memories that say the same. One without labels is a fact of its own. */
export const stateOf = ({ fact, value, content }: DatedMemory): string =>
  JSON.stringify(fact ? [fact, value!.toLowerCase()] : [content]);

/** Reads JSON Lines of memories and questions, and reports all that is wrong with them at once. */
export function readDataSet(path: string): DataSet {
  const data: DataSet = { memories: [], questions: [] };
  const lineOf = new Map<object, number>();
  const problems: string[] = [];

  for (const [index, text] of readText(path).split('\n').entries()) {
    if (!text.trim()) continue;
    const entry = parseLine(text);
    if (typeof entry === 'string') problems.push(`line ${index + 1}: ${entry}`);
    else {
      lineOf.set(entry, index + 1);
      if ('about' in entry) data.about = entry.about;
      else if ('question' in entry) data.questions.push(entry);
      else data.memories.push(entry);
    }
  }
  data.memories.sort((a, b) => a.date.localeCompare(b.date));

  // A line that could not be read would make its neighbours look wrong too.
  for (const entry of problems.length === 0 ? [...data.memories, ...data.questions] : []) {
    const problem = 'question' in entry ? questionProblem(entry, data) : memoryProblem(entry, data);
    if (problem) problems.push(`line ${lineOf.get(entry)}: ${problem}`);
  }
  if (problems.length === 0 && data.questions.length === 0)
    problems.push('it has no question; add a line such as {"question":"…","evidence":"<the fact of a memory>"}');
  if (problems.length === 0) return data;
  const more = problems.length > MOST_PROBLEMS ? [`and ${problems.length - MOST_PROBLEMS} more`] : [];
  throw new UsageError([`Fix ${path}:`, ...problems.slice(0, MOST_PROBLEMS), ...more].join('\n  '));
}

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8').replace(/^\uFEFF/, '');
  } catch (error) {
    throw new UsageError(
      `Cannot read ${path} (${messageOf(error)}). Name a file of JSON Lines, or none for the bundled one.`,
    );
  }
}

function parseLine(text: string) {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    return `not JSON (${messageOf(error)}); write one object on each line`;
  }
  if (typeof json !== 'object' || json === null || Array.isArray(json))
    return 'not an object; write one memory or question on each line';
  const schema =
    'question' in json ? questionLine : 'about' in json ? z.strictObject({ about: some('text') }) : memoryLine;
  const { data, error } = schema.safeParse(json);
  if (data) return data;
  const describe = (issue: z.core.$ZodIssue) =>
    issue.code === 'unrecognized_keys'
      ? `"${issue.keys[0]}" is not a field; use ${Object.keys(schema.shape).join(', ')}`
      : `"${String(issue.path[0])}" ${issue.message}`;
  return error.issues.map(describe).join('; ');
}

function memoryProblem(memory: DatedMemory, { memories }: DataSet): string | undefined {
  const { fact, value, content } = memory;
  if (!fact !== !value) return '"fact" and "value" go together; give both or neither';
  if (value && !mentions(content, value)) return `the content does not say "${value}"; copy whole words from it`;
  const first = memories.find((other) => other.content === content)!;
  if (first !== memory && (first.fact !== fact || first.value?.toLowerCase() !== value?.toLowerCase()))
    return `the same content has other labels on ${first.date}; label both alike`;
}

function questionProblem({ evidence, when }: Question, { memories }: DataSet): string | undefined {
  const dates = memories.filter(({ fact }) => fact === evidence).map(({ date }) => date);
  if (dates.length === 0) return `no memory has the fact "${evidence}"; label the memories that answer it`;
  if (when && !dates.includes(when))
    return `no memory of "${evidence}" is dated ${when}; use one of ${dates.join(', ')}`;
}

/** How many memories are of each kind. What maintenance can save depends on this. */
export function makeUp({ memories }: DataSet) {
  const counts = { 'first statements': 0, 'exact repeats': 0, 'reworded repeats': 0, updates: 0, 'one-off notes': 0 };
  const texts = new Set<string>();
  const latest = new Map<string, string>();
  for (const memory of memories) {
    const { fact, content } = memory;
    if (texts.has(content)) counts['exact repeats']++;
    else if (!fact) counts['one-off notes']++;
    else if (!latest.has(fact)) counts['first statements']++;
    else counts[latest.get(fact) === stateOf(memory) ? 'reworded repeats' : 'updates']++;
    texts.add(content);
    if (fact) latest.set(fact, stateOf(memory));
  }
  return counts;
}
