import { sql } from 'kysely';

/** Limits documents to a project, where one is given: with or without its `project:`, or a file or heading with all under it. */
export function inProject(alias: string, project: string | undefined) {
  const own = sql.ref(`${alias}.source_ref`);
  if (project === undefined) return sql`true`;
  return sql`(${own} in (${project}, ${`project:${project}`}) or starts_with(${own}, ${`${project} > `}))`;
}
