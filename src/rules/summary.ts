import { idsOf, unique } from '../collections.ts';
import type { SummaryItem } from './change.ts';
import { type Item, projectName } from './condensed.ts';
import { dayOf, sinceOf } from './dates.ts';
import { earlierOf, withEarlier } from './earlier.ts';
import { type Memory, type MemoryInfo, projectKeyOf } from './memory.ts';

export const SUMMARY_AGE_DAYS = 30;
export const FEWEST_FOR_SUMMARY = 3;
/** A summary is also a search hit, and its reader pays for every line. */
export const LINES_PER_SUMMARY = 10;
export const SUMMARY_HEADING = '# Summary of older memories';

/** A summary that cems wrote, live or not, and its lines as cems last left them. */
export interface Summary {
  memory: Memory;
  items: SummaryItem[];
}

export const categoryTag = (category: string): string => `category:${category}`;

export const categoryOfSummary = ({ tags }: MemoryInfo): string =>
  tags.find((tag) => tag.startsWith(categoryTag('')))?.slice(categoryTag('').length) ?? '';

/** Of an item that is on one line, and whose sources share a project. */
export function summaryItem({ text, sources, stated }: Item): SummaryItem {
  // "Moved to pnpm" takes the date of any later repeat that it absorbs, and must not lose its own.
  const days = unique(sources.flatMap((source) => [sinceOf(source), source.saidAt]).map(dayOf)).sort();
  return {
    text: withEarlier(`${text} (${days.join(', ')})`, stated.flatMap(earlierOf), Infinity),
    project: sources[0]!.project,
    sources: sources.map(({ id, hash }) => ({ id, hash })),
    stated: idsOf(stated),
  };
}

const lineOf = ({ text }: SummaryItem) => `- ${text}`;
/** Its own, and those of its sources' earlier lines. */
export const rowsOf = (item: SummaryItem) => lineOf(item).split(/\r?\n/);

export function summaryText(category: string, items: SummaryItem[]): string {
  const sections = [
    ...Map.groupBy(
      items.filter(({ text }) => text),
      ({ project }) => projectName(project),
    ),
  ].map(([project, own]) => [`## ${project || 'General'}`, ...own.map(lineOf)].join('\n'));
  return [`${SUMMARY_HEADING}: ${category}`, ...sections].join('\n\n');
}

/** Nobody has edited it since cems wrote it. */
export const isUntouched = ({ memory, items }: Summary): boolean =>
  memory.content === summaryText(categoryOfSummary(memory), items);

/** The lines that nobody has edited out of its text. */
export function shownLines({ memory, items }: Summary): SummaryItem[] {
  const lines = new Set(memory.content.split(/\r?\n/));
  return items.filter((item) => item.text && rowsOf(item).every((row) => lines.has(row)));
}

export const liveLines = (summary: Summary): SummaryItem[] =>
  summary.memory.retiredAt === null ? shownLines(summary) : [];

/** Its text with only these of its lines. What a person wrote into it stays. */
export function textWith(summary: Summary, kept: SummaryItem[]): string {
  if (isUntouched(summary)) return summaryText(categoryOfSummary(summary.memory), kept);
  const [all, staying] = [new Set(summary.items.flatMap(rowsOf)), new Set(kept.flatMap(rowsOf))];
  const stays = (line: string) => !all.has(line) || staying.has(line);
  const lines = summary.memory.content.split('\n').filter((line) => stays(line.replace(/\r$/, '')));
  return lines.join('\n').trim() || summaryText(categoryOfSummary(summary.memory), []);
}

export const isUnchecked = ({ stated }: SummaryItem): boolean => stated === undefined;

export const citedBy = (items: SummaryItem[]) => items.flatMap(({ sources }) => idsOf(sources));

/** The sources that may have been pruned on a line's strength. */
export const restingOn = ({ stated, sources }: SummaryItem): string[] => stated ?? idsOf(sources);

/** Gives a function that finds the live summary, if any, of which a line states a memory as it is. */
export function statingSummaries(summaries: Summary[], counts = (_: SummaryItem) => true) {
  const stating = new Map<string, Memory>();
  for (const summary of summaries) {
    for (const { sources, stated, project } of liveLines(summary).filter(counts)) {
      for (const { id, hash } of sources.filter(({ id }) => stated?.includes(id)))
        stating.set(id + hash + projectKeyOf({ ...summary.memory, project }), summary.memory);
    }
  }
  return (memory: MemoryInfo) => stating.get(memory.id + memory.hash + projectKeyOf(memory));
}
