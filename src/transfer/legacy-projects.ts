// Release 0.1.0 derived other projects from `agent_id` and `run_id`. A record that it imported keeps the project that it
// got then, or importing the same file again would store the record a second time.
import { derivedId, newMemory, projectKeyOf } from '../rules/memory.ts';
import type { LegacyImport } from '../store/memories/imports.ts';
import type { ImportRecord } from './record.ts';

/** Returns a function that gives the project of a record that belongs to `userId`. */
export function createProjectResolver(legacyImports: LegacyImport[]) {
  const importedKeys = new Set(
    legacyImports.flatMap(({ projectKey, hash, recordId }) => [`${projectKey} ${hash}`, `${projectKey} ${recordId}`]),
  );

  return function resolveProject(record: ImportRecord, userId: string): ImportRecord['project'] {
    const { project, legacyProject, content, scope, teamId, id, foreignId } = record;
    if (legacyProject === undefined || importedKeys.size === 0) return project;
    const legacyMemory = newMemory(userId, content, { scope, teamId, project: legacyProject });
    const projectKey = projectKeyOf(legacyMemory);
    // Unrelated files number their rows alike, so a numeric id identifies no record.
    const recordId = id ?? (/\D/.test(foreignId ?? '') ? derivedId(`${projectKey}id:${foreignId}`) : undefined);
    const wasImported = [legacyMemory.hash, recordId].some((key) => key && importedKeys.has(`${projectKey} ${key}`));
    return wasImported ? legacyProject : project;
  };
}
