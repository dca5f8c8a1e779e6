import type { MemoryInfo } from '../rules/memory.ts';
import type { PartitionKeys } from '../rules/partition-keys.ts';
import type { Source } from '../settings/source.ts';
import { hasMarkdownName } from './files/format.ts';
import { membersOf } from './json-text.ts';

const PROJECT_SEPARATOR = ' > ';

/**
 * Returns the partition keys of a memory in a CEMS store or a file. Those of a table row come from `parsePartitionKeys`.
 * `position` separates the items of a file that repeat on purpose.
 */
export function getPartitionKeys(
  { project, scope, teamId, unknownValues }: MemoryInfo,
  source?: Source,
): PartitionKeys {
  const keys =
    source?.kind === 'file'
      ? { ...splitFileProject(project ?? ''), position: teamId }
      : { project, scope, team: teamId };
  const knownKeys = Object.entries(keys).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return new Map([...knownKeys, ...(membersOf(unknownValues) ?? [])]);
}

function splitFileProject(project: string): { file?: string; section: string } {
  const [file = '', ...headings] = project.split(PROJECT_SEPARATOR);
  return hasMarkdownName(file) ? { file, section: headings.join(PROJECT_SEPARATOR) } : { section: project };
}

/** Parses `Entry.wall`. A member of a JSON column is named without its column, as the application names it. */
export function parsePartitionKeys(serializedKeys: string): PartitionKeys {
  const entries: [string, string][] = JSON.parse(serializedKeys);
  return new Map(entries.map(([name, value]) => [name.replace(/^[^.]*\./, ''), value]));
}
