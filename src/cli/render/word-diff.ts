import { diffWordsWithSpace } from 'diff';
import { paint } from './layout.ts';
import { safeLines } from './safe-text.ts';

const MOST_EDITS = 400;
const CONTEXT = 200;

/** One text turning into another, marked as git marks it so that it reads without colour too. */
export function wordDiff(before: string, after: string): string {
  const [from, to] = [safeLines(before), safeLines(after)];
  const parts = diffWordsWithSpace(from, to, { maxEditLength: MOST_EDITS });
  if (!parts) return `${paint.red(`[-${from}-]`)}\n${paint.green(`{+${to}+}`)}`;

  // A lone space between two changed words is not worth keeping apart.
  const pieces: string[] = [];
  let [removed, added] = ['', ''];
  const flush = () => {
    pieces.push(removed && paint.red(`[-${removed}-]`), added && paint.green(`{+${added}+}`));
    [removed, added] = ['', ''];
  };
  parts.forEach((part, index) => {
    const bridges = part.value === ' ' && removed && added && index < parts.length - 1;
    if (part.removed || (bridges && !part.added)) removed += part.value;
    if (part.added || (bridges && !part.removed)) added += part.value;
    if (part.added || part.removed || bridges) return;
    flush();
    pieces.push(
      part.value.length > CONTEXT * 3 ? `${part.value.slice(0, CONTEXT)} … ${part.value.slice(-CONTEXT)}` : part.value,
    );
  });
  flush();
  return pieces.join('');
}
