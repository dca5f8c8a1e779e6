// Other tools' records, put into the document columns. Checking the values is left to `toRecord`.
import { UsageError } from '../errors.ts';
import { isPin } from '../rules/protection.ts';
import { inferTimestamps } from './timestamp-fields.ts';

/** The fields of one memory, or why they could not be read, and where in the file they are. */
export type Entry = { where: string } & ({ fields: unknown } | { problem: string });

type Fields = Record<string, unknown>;

const ALIASES = new Map([
  ['project', 'source_ref'],
  ['username', 'user'],
  ['is_pinned', 'pinned'],
]);
const LONGEST_TAG = 200;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isBlank = (value: unknown) => value == null || (typeof value === 'string' && !value.trim());
const listOf = (value: unknown): unknown[] => [value ?? []].flat();

export const isTextColumn = (name: string): boolean => ['content', 'memory', 'text'].includes(name);

/** "Created At", "createdAt" and "CREATED_AT" are one column. */
export function columnName(written: string): string {
  const name = /^[a-z_]+$/.test(written)
    ? written
    : written
        .trim()
        .replace(/(?<=[a-z])(?=[A-Z])|[\s-]+/g, '_')
        .toLowerCase();
  return ALIASES.get(name) ?? name;
}

/** The records of an array or an export's envelope, and whether they can say when they were last used. */
export function recordsIn(value: unknown): { records: unknown[]; recordsUse: boolean } | undefined {
  if (Array.isArray(value)) return { records: value, recordsUse: true };
  if (!isFields(value) || Object.keys(value).some(isTextColumn)) return undefined;
  const { results, memories, entities, relations } = value;
  const records = [results, memories].find(Array.isArray) ?? (entities && [...listOf(entities), ...listOf(relations)]);
  return Array.isArray(records) ? { records, recordsUse: false } : undefined;
}

const byColumn = (value: unknown): Fields =>
  Object.fromEntries(Object.entries(isFields(value) ? value : {}).map(([name, each]) => [columnName(name), each]));

/** The memories in one record. Other tools do not say when theirs were last used. */
export function entriesIn(record: unknown, where: string, recordsUse = true): Entry[] {
  if (!isFields(record)) return [{ where, fields: record }];
  const fields = byColumn(record);
  const texts = [fields.memory, fields.text].filter((text) => !isBlank(text));
  if (isBlank(fields.content) && new Set(texts).size > 1)
    return [{ where, problem: 'its "text" and "memory" differ; rename the one that holds the memory to "content"' }];
  if (isBlank(fields.content) && isBlank(fields.memory) && texts.length > 0) fields.content = fields.text;
  Object.assign(fields, inferTimestamps(fields));
  const foreign = fromOtherTool(fields);
  return (foreign ?? [fields]).map((memory) => ({
    where,
    fields: {
      use_recorded: (!foreign && recordsUse) || 'last_shown_at' in memory ? undefined : false,
      ...memory,
      agent_or_run: agentOrRun(fields),
      legacy_agent: getLegacyAgent(fields),
      pinned: [...listOf(memory.pinned), ...pinsIn(record)],
    },
  }));
}

/** All that a record or its metadata says about a pin. Any one sign protects. */
function pinsIn(record: unknown): unknown[] {
  return Object.entries(isFields(record) ? record : {}).flatMap(([written, value]) => {
    const name = columnName(written);
    if (name === 'pinned') return [value];
    if (name === 'metadata' && isFields(value)) return pinsIn(value);
    // In a CSV cell, either is printed as JSON or by Python.
    const hasPin = (text: unknown) =>
      typeof text === 'string' && isPin(text.replace(/["']|is_?(?=pinned)/gi, '').replace(/[[\]{}]/g, ','));
    return ['tags', 'metadata'].includes(name) && listOf(value).some(hasPin);
  });
}

/** Agents are kept apart, and so are runs that belong to nobody, so their memories must not be merged. */
function agentOrRun({ agent_id, run_id, user_id, user }: Fields): unknown {
  const parts = [agent_id && labelled('agent', agent_id), run_id && !user_id && !user && labelled('run', run_id)];
  return joined(parts.filter(Boolean), '/') ?? parts;
}

/** Release 0.1.0 ignored `run_id` as a project, and read `agent_id` only from mem0's records, which have `memory`. */
function getLegacyAgent({ agent_id, content, memory }: Fields): unknown {
  return agent_id && isBlank(content) && !isBlank(memory) ? joined([labelled('agent', agent_id)], '') : undefined;
}

function fromOtherTool(fields: Fields): Fields[] | undefined {
  if ('memory_type' in fields) return [{ category: fields.memory_type, ...fields }];
  if (!isBlank(fields.content)) return undefined;
  if (!isBlank(fields.memory)) return [fromMem0(fields)];
  if ('entity_type' in fields) return fromEntity(fields);
  if ('relation_type' in fields) return [fromRelation(fields)];
  if (!('memory_id' in fields) || Object.keys(fields).some(isTextColumn)) return undefined;
  throw new UsageError(
    "This file is from CEMS's old export script, which left out the text of every memory. Set CEMS_DATABASE_URL to work on that server's database, or import the reply of its GET /api/memory/list.",
  );
}

function fromMem0({ memory, metadata, categories, run_id, ...fields }: Fields): Fields {
  const { category, source_ref, tags, pinned, ...extras } = isFields(metadata) ? metadata : ({} as Fields);
  const labels = Object.entries({ ...extras, run: run_id }).flatMap(([name, value]) =>
    value === undefined || typeof value === 'object' || String(value).length > LONGEST_TAG ? [] : `${name}:${value}`,
  );
  return {
    category: listOf(category ?? categories)[0],
    source_ref,
    tags: [...listOf(tags), ...listOf(categories), ...labels],
    // mem0 moves this only when it rewrites a memory.
    said_at: fields.updated_at,
    ...fields,
    content: memory,
  };
}

/** An observation of the MCP reference server makes no sense without its entity's name. */
function fromEntity({ name, entity_type: category, observations }: Fields): Fields[] {
  const texts = listOf(observations).length > 0 ? listOf(observations) : [category];
  return texts.map((observation) => {
    const { text, content = text } = isFields(observation) ? byColumn(observation) : ({ text: observation } as Fields);
    return {
      pinned: pinsIn(observation),
      content: joined([name, content], ': '),
      category,
      tags: [labelled('entity', name)],
    };
  });
}

const fromRelation = ({ from, relation_type, to }: Fields): Fields => ({
  content: joined([from, relation_type, to], ' '),
  category: 'relation',
  tags: [labelled('entity', from), labelled('entity', to)],
});

const labelled = (label: string, value: unknown) => (typeof value === 'object' ? value : `${label}:${value}`);

const joined = (parts: unknown[], separator: string) =>
  parts.every((part) => typeof part === 'string') ? parts.join(separator) : undefined;
