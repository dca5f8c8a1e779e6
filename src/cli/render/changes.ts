import type { ListedRefusal, PlannedChange } from '../../engine/tally.ts';
import { shortId } from '../../rules/short-id.ts';
import { hang, paint } from './layout.ts';
import { safeLine, safeLines } from './safe-text.ts';
import { wordDiff } from './word-diff.ts';

const MOST_MEMORIES = 25;

/** A change with its score and reason. A memory that is merged away is shown as a diff against what replaces it. */
export function renderChange({ kind, reason, score, memories: all }: Omit<PlannedChange, 'user'>): string {
  const [first] = all;
  const result = kind === 'merge' || kind === 'resolve' ? all.find(({ action }) => action === 'edit') : undefined;
  // A summary's sources stay as they are, and its reason counts them.
  const memories = kind === 'summarize' ? all.slice(0, 1) : all;
  const lines = memories.slice(0, MOST_MEMORIES).map((memory) => {
    const { id, action, content, new_content } = memory;
    const label = (verb: string) => `  ${verb.padEnd(7)} ${paint.dim(shortId(id))}  `;
    if (new_content !== undefined) return hang(label('rewrite'), wordDiff(content, new_content));
    if (result && memory !== result)
      return hang(label(action), wordDiff(content, result.new_content ?? result.content));
    if (kind === 'conflict' && first && memory !== first) return hang(label(action), wordDiff(first.content, content));
    const labels = memory === result ? '' : safeLine(labelsOf(memory));
    if (labels) return hang(label(action), `${safeLines(content)}\n${paint.dim(labels)}`);
    return hang(label(action === 'edit' ? 'keep' : action), safeLines(content));
  });
  const rest = memories.length > MOST_MEMORIES ? [`  and ${memories.length - MOST_MEMORIES} more`] : [];
  const heading = hang(`${paint.bold(kind)}  ${score === null ? '' : `${score.toFixed(3)}  `}`, safeLine(reason));
  return [heading, ...lines, ...rest].join('\n');
}

/** A text that a gate refused, with the memories that it was to replace. */
export function renderRefusal({
  gate,
  why,
  text,
  memories = [],
}: Omit<ListedRefusal, 'user' | 'memories'> & Partial<ListedRefusal>): string {
  return [
    hang(`${paint.bold('refused')}  `, safeLine(`by the ${gate}: ${why}`)),
    hang(`  ${'text'.padEnd(18)}`, safeLines(text)),
    ...memories
      .slice(0, MOST_MEMORIES)
      .map(({ id, content }) => hang(`  ${'for'.padEnd(7)} ${paint.dim(shortId(id))}  `, safeLines(content))),
  ].join('\n');
}

function labelsOf({ added_tags = [], removed_tags = [], new_category }: PlannedChange['memories'][number]): string {
  const tags = [...removed_tags.map((tag) => `-#${tag}`), ...added_tags.map((tag) => `+#${tag}`)];
  return [...tags, ...(new_category ? [`now in ${new_category}`] : [])].join('  ');
}
