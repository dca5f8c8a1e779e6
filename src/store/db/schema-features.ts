// CEMS servers migrate as they start, so a database may have any mix of these. They are told by columns, not by version.
import { sql } from 'kysely';

export interface SchemaFeatures {
  /** `teams` and `memory_documents.team_id`, which server 0.13.0 drops. */
  hasTeams: boolean;
  /** `relevant_count` and `noise_count`. */
  hasFeedbackCounts: boolean;
  /** `noise_snippet_count`. */
  hasSnippetNoiseCount: boolean;
  /** `content_detailed`, where the server keeps the original of a text that it has shortened. */
  hasDetailedContent: boolean;
  /** `memory_relations` links the documents, and this role may change it. */
  hasRelations: boolean;
  /** Stored columns of `memory_documents` that this release does not know. */
  unknownColumns: string[];
}

const KNOWN_COLUMNS = `id user_id team_id scope category title source source_ref tags content content_hash content_bytes
  content_detailed created_at updated_at deleted_at shown_count last_shown_at relevant_count noise_count
  noise_snippet_count`.split(/\s+/);

/** SQL for the names of the stored columns of `memory_documents`, as a JSON array. */
export const DOCUMENT_COLUMN_NAMES = sql`to_json(array(
  select attname from pg_attribute
  where attrelid = to_regclass('memory_documents') and attnum > 0 and not attisdropped and attgenerated = '' order by attnum))`;

/** SQL for the oid of `memory_relations`, or null unless it references this store's documents. */
export const RELATIONS_TABLE = sql`(
  select conrelid from pg_constraint
  where conrelid = to_regclass('memory_relations') and confrelid = to_regclass('memory_documents') limit 1)`;

export function detectSchemaFeatures(columnNames: string[], hasRelations: boolean): SchemaFeatures {
  return {
    hasTeams: columnNames.includes('team_id'),
    hasFeedbackCounts: columnNames.includes('relevant_count') && columnNames.includes('noise_count'),
    hasSnippetNoiseCount: columnNames.includes('noise_snippet_count'),
    hasDetailedContent: columnNames.includes('content_detailed'),
    hasRelations,
    unknownColumns: columnNames.filter((name) => !KNOWN_COLUMNS.includes(name)),
  };
}
