import { hashOf } from '../../rules/memory.ts';
import { createProvisionalVersion } from '../../store/ledger/undated-rows.ts';
import type { Found } from '../adapter.ts';
import { type Blame, createBlameReader } from './blame.ts';
import type { Document } from './document.ts';
import { isExcludedPath } from './excluded-paths.ts';
import type { Item } from './format.ts';
import { isLogFile } from './log-entries.ts';
import { markdown } from './markdown.ts';
import { ISOLATED } from './repeats.ts';

const LONGEST_PART = 60;

/** A readable name for a context. It is the wall, so what is cut off is replaced by its hash. */
export function projectOf(context: string[]): string {
  const parts = context.map((part) => [...part.replace(/\s+/g, ' ').slice(0, 2 * LONGEST_PART + 2)]);
  const isCut = parts.some(({ length }) => length > LONGEST_PART);
  const label = parts.map((part) =>
    part.length > LONGEST_PART ? `${part.slice(0, LONGEST_PART).join('')}…` : part.join(''),
  );
  return label.join(' > ') + (isCut ? ` #${hashOf(context.join('\n')).slice(0, 8)}` : '');
}

export const versionOf = (item: Item): string =>
  hashOf([item.text, item.context, item.fixed === true].join('\n')).slice(0, 16);

/**
 * Returns `versionOf(item)` followed by a digest of the fields that depend on neighboring items. A pull compares all
 * of it. A push checks and records only the prefix, since its own edits change those fields.
 */
export function getRowVersion(item: Item): string {
  const { section, partition, adjacencyTag } = item;
  return `${versionOf(item)} ${hashOf(JSON.stringify([section, partition, adjacencyTag])).slice(0, 8)}`;
}

/**
 * Returns the items of `documents` that have one of `keys`. A Markdown item is dated by git, if git tracks its file.
 * If `root` is given, the items of a backup under it are compared with no other.
 */
export async function entriesIn(documents: Document[], keys: string[], root?: string): Promise<Found[]> {
  const [requestedKeys, rows] = [new Set(keys), [] as Found[]];
  const blameFile = createBlameReader();
  for (const { name, path, format, parts } of documents) {
    if (!parts.some(({ key }) => requestedKeys.has(key!))) continue;
    const { lineTimes, failure }: Blame = format === markdown ? await blameFile(path) : { lineTimes: [] };
    const isBackup = root !== undefined && root !== path && isExcludedPath(root, name);
    const isolatesAll = isBackup || (format === markdown && isLogFile(name));
    let lineIndex = 0;
    for (const { key, block } of parts) {
      const firstLine = lineIndex;
      lineIndex += block?.raw.match(/\n/g)?.length ?? 0;
      if (!key || !block?.item || !requestedKeys.has(key)) continue;
      const { text, context, fixed, section, partition, adjacencyTag } = block.item;
      const [writtenAt] = lineTimes.slice(firstLine, Math.max(lineIndex, firstLine + 1)).sort((a, b) => b - a);
      const title = projectOf(format === markdown ? [name, ...context] : context);
      const entry = {
        id: key,
        text,
        project: section ? `${title} (section ${section})` : title,
        wall: isolatesAll || partition === ISOLATED ? key : partition,
        // Within one commit, the first line counts as the oldest.
        createdAt: writtenAt && writtenAt + firstLine,
        fixed,
        adjacencyTag,
      };
      const version = getRowVersion(block.item);
      rows.push({ key, version: failure ? createProvisionalVersion(version, failure) : version, entry });
    }
  }
  return rows;
}
