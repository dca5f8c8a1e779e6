// A memory that has replaced others ends with their words: "Earlier (2026-09-06): The shop ships by post."
import { type DistillableText, getShortFormSuffix } from './distillation.ts';
import { hashOf, type Memory } from './memory.ts';
import { wordingOf } from './same-wording.ts';

export interface EarlierLine {
  day: string;
  text: string;
}

const MOST_KEPT = 2;
const OPENING = /^Earlier \((\d{4}-\d\d-\d\d)\): /;
/** Before each further line of an earlier text. */
const INDENT = '  ';

/** A text that does not end with earlier lines is current as a whole. */
export function splitEarlier(content: string): { current: string; earlier: EarlierLine[] } {
  if (!content.includes('\nEarlier (')) return { current: content, earlier: [] };
  const lines = content.trimEnd().split('\n');
  const earlier: EarlierLine[] = [];
  let end = lines.length;
  for (let at = end - 1; at > 0; at--) {
    const [opening, day] = OPENING.exec(lines[at]!) ?? [];
    if (!opening && !lines[at]!.startsWith(INDENT)) break;
    if (!opening) continue;
    const further = lines.slice(at + 1, end).map((line) => line.slice(INDENT.length));
    earlier.push({ day: day!, text: [lines[at]!.slice(opening.length), ...further].join('\n') });
    end = at;
  }
  const current = lines.slice(0, end).join('\n');
  return current.trim() ? { current, earlier: earlier.reverse() } : { current: content, earlier: [] };
}

/** An "Earlier" line with its indented continuation, wherever it stands: an application may have appended text after it. */
const EARLIER_BLOCK = /\r?\nEarlier \(\d{4}-\d\d-\d\d\): .*(?:\r?\n {2}.*)*/g;

export const listEarlierBlocks = (content: string): string[] =>
  (content.match(EARLIER_BLOCK) ?? []).map((block) => block.trimStart());

/** Returns `content` without the "Earlier" lines that contain `text`. */
export const removeEarlierLines = (content: string, text: string): string =>
  content.replace(EARLIER_BLOCK, (block) => (block.includes(text) ? '' : block));

type Text = DistillableText;

/** What a memory says today. Only this is compared, or shown to a model. */
export const currentOf = (text: Text): string => splitEarlier(text.content).current + getShortFormSuffix(text);

export const earlierOf = ({ content }: Text): EarlierLine[] => splitEarlier(content).earlier;

export const hasEarlier = (memory: Text): boolean => earlierOf(memory).length > 0;

/** It stays the same when a memory gains earlier lines, and so do the answers that hang on it. */
export const currentHash = (memory: Memory): string =>
  hasEarlier(memory) || memory.shortContent ? hashOf(currentOf(memory)) : memory.hash;

/** A text with the latest of these lines, newest first, and each wording once. */
export function withEarlier(current: string, lines: EarlierLine[], most = MOST_KEPT): string {
  const newestFirst = lines.toSorted((a, b) => b.day.localeCompare(a.day));
  const distinct = [...Map.groupBy(newestFirst, ({ text }) => wordingOf(text)).values()].map(([latest]) => latest!);
  const written = distinct
    .slice(0, most)
    .map(({ day, text }) => `Earlier (${day}): ${text.replaceAll('\n', `\n${INDENT}`)}`);
  return [current, ...written].join('\n');
}

/** The text of a memory that stands for these, and so keeps their earlier lines. */
export const withEarlierOf = (current: string, memories: Text[]): string =>
  withEarlier(current, memories.flatMap(earlierOf));
