// SQL for the values of a row of `memory_documents` that depend on the schema. `alias` names that row.
//
// A CEMS server distils a long memory: it moves the text to `content_detailed` and puts a short form in `content`. To cems
// the memory's text and hash remain those of the long text, so that distillation is neither an edit nor an erasure.
import { sql } from 'kysely';
import type { SchemaFeatures } from '../db/schema-features.ts';

/** The server condenses a text above this many characters before it stores it in `content_detailed`. */
const MAX_DETAILED_LENGTH = 10_000;

const getColumn = (alias: string, name: string) => sql.ref(`${alias}.${name}`);

const isDistilled = (alias: string) => sql`(${getColumn(alias, 'content_detailed')} <> '')`;

export const selectText = ({ hasDetailedContent }: SchemaFeatures, alias: string) =>
  hasDetailedContent
    ? sql`coalesce(nullif(${getColumn(alias, 'content_detailed')}, ''), ${getColumn(alias, 'content')})`
    : getColumn(alias, 'content');

export const selectTextHash = ({ hasDetailedContent }: SchemaFeatures, alias: string) =>
  hasDetailedContent
    ? sql<string>`case when ${isDistilled(alias)} then encode(sha256(convert_to(${getColumn(alias, 'content_detailed')}, 'UTF8')), 'hex')
        else ${getColumn(alias, 'content_hash')} end`
    : sql.ref<string>(`${alias}.content_hash`);

/** Null unless the row is distilled. */
export const selectShortText = ({ hasDetailedContent }: SchemaFeatures, alias: string) =>
  hasDetailedContent ? sql`case when ${isDistilled(alias)} then ${getColumn(alias, 'content')} end` : sql`null::text`;

/** True if distillation explains a changed hash: the row is distilled, and its text had more than the server keeps verbatim. */
export const isCondensedByServer = (
  { hasDetailedContent }: SchemaFeatures,
  alias: string,
  formerBytesColumn: string,
) =>
  hasDetailedContent
    ? sql`((${isDistilled(alias)} and ${sql.ref(formerBytesColumn)} > ${sql.lit(MAX_DETAILED_LENGTH)}) is true)`
    : sql`false`;

/** True if the text or its short form contains `text`. */
export const containsText = (features: SchemaFeatures, alias: string, text: string) =>
  features.hasDetailedContent
    ? sql`(strpos(${getColumn(alias, 'content')}, ${text}) > 0 or strpos(${selectText(features, alias)}, ${text}) > 0)`
    : sql`strpos(${getColumn(alias, 'content')}, ${text}) > 0`;

export const selectTeamId = ({ hasTeams }: SchemaFeatures, alias: string) =>
  hasTeams ? getColumn(alias, 'team_id') : sql`null::uuid`;

/** The values of the unknown columns as a JSON object in text form, or null if they are all null. */
export function selectUnknownValues({ unknownColumns }: SchemaFeatures, alias: string) {
  if (unknownColumns.length === 0) return sql`null::text`;
  const members = unknownColumns.map((name) => sql`jsonb_build_object(${name}::text, ${sql.id(alias, name)})`);
  return sql`nullif(jsonb_strip_nulls(${sql.join(members, sql` || `)})::text, '{}')`;
}
