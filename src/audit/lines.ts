import { splitLines } from '../split-lines.ts';

/** Returns the match with the lowest offset on each line of `text`, in order, with its 1-based line number. */
export function selectFirstPerLine<Match extends { offset: number }>(text: string, matches: Match[]) {
  const lines = matches.length > 0 ? splitLines(text) : [];
  const selected: (Match & { line: number })[] = [];
  let [line, lineEnd] = [0, 0];
  for (const match of matches.toSorted((a, b) => a.offset - b.offset)) {
    if (match.offset < lineEnd) continue;
    while (line < lines.length && match.offset >= lineEnd) lineEnd += lines[line++]!.length;
    selected.push({ ...match, line });
  }
  return selected;
}
