import { shortId } from '../../rules/short-id.ts';
import type { MemoryPair } from '../../store/memories/conflicts.ts';
import { type Fact, facts, hang, paint } from './layout.ts';
import { safeLine, safeLines } from './safe-text.ts';
import { localDay } from './values.ts';
import { wordDiff } from './word-diff.ts';

/** Two memories with their dates, which is newer, and how they differ. */
export function renderPair(title: string, pair: MemoryPair): string {
  const place = [pair.user, pair.project ?? []].flat().join(', ');
  const heading = `${hang(`${paint.bold(title)}  `, safeLine(`(${place})`))}\n${hang('  ', paint.dim(safeLine(pair.explanation)))}`;
  const side = (name: 'a' | 'b'): Fact => [
    `${name} ${shortId(pair[`doc_${name}_id`])} ${pair[`doc_${name}_dated`] ? localDay(pair[`doc_${name}_said_at`]) : 'undated'}${pair.newer === name ? ' newer' : ''}`,
    safeLines(pair[`doc_${name}_content`]),
  ];
  const rows: Fact[] = [side('a'), side('b'), ['from a to b', wordDiff(pair.doc_a_content, pair.doc_b_content)]];
  return `${heading}\n${facts(rows, '  ')}`;
}
