import type { ExportedMemory } from '../../rules/exported.ts';
import { shortId } from '../../rules/short-id.ts';
import { hang, paint } from './layout.ts';
import { safeLine, safeLines } from './safe-text.ts';
import { localDay } from './values.ts';

const day = (time: string | null) => localDay(Date.parse(time ?? ''));

export function renderMemory(memory: ExportedMemory & { score?: number }): string {
  const { id, score, user, category, source_ref, tags, created_at, deleted_at } = memory;
  const details = [
    score?.toFixed(3),
    day(created_at),
    user,
    category,
    source_ref,
    tags.map((tag) => `#${tag}`).join(' '),
    deleted_at && `retired ${day(deleted_at)}`,
  ];
  return [
    hang(`${paint.bold(shortId(id))}  `, paint.dim(safeLine(details.filter(Boolean).join('  ')))),
    hang('  ', safeLines(memory.content)),
  ].join('\n');
}
