import * as z from 'zod';
import { unique } from '../collections.ts';
import { MAX_MEMORY_BYTES, type Memory, SCOPES } from '../rules/memory.ts';
import { isPin, PINNED } from '../rules/protection.ts';
import { parseDate } from './parse-date.ts';

/** One memory of a file, checked, and not yet given to a user of the store. */
export type ImportRecord = Partial<Memory> & {
  content: string;
  user?: string;
  foreignId?: string;
  /** The project that release 0.1.0 gave this record, null for none. Undefined if that equals `project`. */
  legacyProject?: string | null;
};

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const storable = (text: string) => !/[\0\p{Cs}]/u.test(text);
const UNSTORABLE = 'holds a NUL or half a character, which PostgreSQL cannot store';

const optional = <T extends z.ZodType>(schema: T) =>
  z.preprocess(
    (value) => (value === null || (typeof value === 'string' && !value.trim()) ? undefined : value),
    schema.optional(),
  );
const label = z
  .union([z.string(), z.number().transform(String)], 'must be text')
  .refine(storable, UNSTORABLE)
  .refine((text) => text.length <= 2000, 'is longer than 2,000 characters');
const name = label.transform((text) => text.trim());
const wholeNumber = z.coerce
  .number('must be a whole number')
  .int('must be a whole number')
  .min(0, 'must not be negative')
  .max(1e9, 'is too large');
const withoutGrouping = (text: string) => text.replace(/(?<=\d)[,\s'](?=\d{3}\b)/g, '');
const count = z.preprocess((value) => (typeof value === 'string' ? withoutGrouping(value) : value), wholeNumber);
const date = z.union([z.string(), z.number()], 'must be a date').transform((value, context) => {
  const time = parseDate(value);
  if (typeof time === 'number') return time;
  context.addIssue(time);
  return z.NEVER;
});
const tags = z.preprocess(
  (value) => (typeof value === 'string' && value.length <= MAX_MEMORY_BYTES ? splitTags(value) : value),
  z.array(label, 'must be a list'),
);
const flag = z.preprocess(
  (value) => (typeof value === 'object' ? value : String(value).trim()),
  z.stringbool({
    truthy: ['true', 't', 'yes', 'y', '1'],
    falsy: ['false', 'f', 'no', 'n', '0'],
    error: 'must be true or false',
  }),
);

const contentSchema = z
  .string({ error: ({ input }) => (input == null ? 'is missing' : 'must be text') })
  .refine((text) => text.trim(), 'is empty')
  .refine(storable, UNSTORABLE)
  .refine((text) => Buffer.byteLength(text) <= MAX_MEMORY_BYTES, 'is above the limit of 1 MB for a memory; split it');

const columns = z.object(
  {
    content: contentSchema,
    content_detailed: optional(contentSchema),
    id: optional(name),
    user: optional(name),
    user_id: optional(name),
    category: optional(name),
    source_ref: optional(name),
    scope: optional(
      name.transform((scope) => scope.toLowerCase()).pipe(z.enum(SCOPES, `must be one of ${SCOPES.join(', ')}`)),
    ),
    team_id: optional(name.refine((id) => UUID.test(id), 'must be a UUID')),
    title: optional(label),
    source: optional(label),
    tags: optional(tags),
    created_at: optional(date),
    updated_at: optional(date),
    last_shown_at: optional(date),
    deleted_at: optional(date),
    shown_count: optional(count),
    relevant_count: optional(count),
    noise_count: optional(count),
    noise_snippet_count: optional(count),
    pinned: z.preprocess((signs) => [signs].flat(), z.array(optional(flag))).optional(),
    agent_or_run: optional(name),
    legacy_agent: optional(name),
    use_recorded: optional(flag),
    said_at: optional(date),
    said_since: optional(date),
    date_known: optional(flag),
  },
  'is not an object with a "content" field',
);

/** A record from fields named as the document columns are, or what is wrong with them. */
export function toRecord(fields: unknown): ImportRecord | string {
  const { data, error } = columns.safeParse(fields);
  if (!data)
    return error.issues
      .slice(0, 5)
      .map(({ path, message }) => `${String(path[0] ?? 'the record')} ${message}`)
      .join('; ');
  const uuid = data.id && UUID.test(data.id) ? data.id.toLowerCase() : undefined;
  const foreignId = uuid ? undefined : data.id;
  const tags = [...(data.tags ?? [])];
  // An id that is no UUID cannot be the memory's own, and is kept as a tag.
  if (foreignId) tags.push(`id:${foreignId}`);
  if (data.source_ref && data.agent_or_run) tags.push(`from:${data.agent_or_run}`);
  if (data.pinned?.includes(true) && !tags.some(isPin)) tags.push(PINNED);
  const isProjectUnchanged = data.source_ref !== undefined || data.agent_or_run === data.legacy_agent;
  return {
    content: data.content_detailed ?? data.content,
    shortContent: data.content_detailed === undefined ? undefined : data.content,
    id: uuid,
    foreignId,
    user: data.user ?? data.user_id,
    category: data.category,
    project: data.source_ref ?? data.agent_or_run,
    legacyProject: isProjectUnchanged ? undefined : (data.legacy_agent ?? null),
    scope: data.scope,
    teamId: data.team_id?.toLowerCase(),
    title: data.title,
    source: data.source,
    tags: unique(tags),
    createdAt: data.created_at ?? data.updated_at,
    updatedAt: data.updated_at ?? data.created_at,
    lastShownAt: data.last_shown_at,
    retiredAt: data.deleted_at,
    shown: data.shown_count,
    relevant: data.relevant_count,
    noise: data.noise_count,
    snippetNoise: data.noise_snippet_count || undefined,
    useRecorded: data.use_recorded,
    saidAt: data.said_at,
    saidSince: data.said_since,
    isDated: data.date_known,
  };
}

/** The agent or run that a memory came from, where its project does not tell. */
export const agentOf = ({ tags }: Memory) => tags.find((tag) => /^from:(agent|run):/.test(tag));

export const isColumn = (name: string): boolean => name in columns.shape;

/** `a, b`, PostgreSQL's `{a,"b c"}`, or a list as JSON or Python prints it. */
function splitTags(text: string): string[] {
  const items =
    text
      .trim()
      .replace(/^[{[](.*)[}\]]$/s, '$1')
      .match(/\s*"(?:[^"\\]|\\.)*"|[^,]+/g) ?? [];
  return items.flatMap(
    (item) => item.trim().replace(/^(["'])(.*)\1$/s, (_, __, inner) => inner.replace(/\\(.)/g, '$1')) || [],
  );
}
