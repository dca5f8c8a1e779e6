import { currentOf } from './earlier.ts';
import { SUMMARY_HEADING } from './summary.ts';

/** Before a project's heading, a line that does not follow one, and an earlier line. */
const BETWEEN_LINES = /(?=\n\n## |(?<!^## .*)\n- |\nEarlier \()/m;

export const isSummaryText = (text: string): boolean => text.startsWith(`${SUMMARY_HEADING}: `);

/**
 * The parts of a text that each get vectors of their own. A search ranks a memory by its closest chunk, so a summary is
 * found by any one of its lines, and a memory with earlier lines is still compared by what it says today.
 */
export function passagesOf(text: string): string[] {
  if (!isSummaryText(text)) {
    const current = currentOf({ content: text });
    return current === text ? [text] : [current, text.slice(current.length)];
  }
  // No provider embeds a blank, which a person's edit may leave between two cuts.
  return text.split(BETWEEN_LINES).reduce<string[]>((parts, part) => {
    parts.push(part.trim() ? part : `${parts.pop()}${part}`);
    return parts;
  }, []);
}
