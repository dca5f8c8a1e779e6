import { allFinished, slices, unique } from '../../collections.ts';
import type { Work } from '../../engine/work.ts';
import { CallFailure } from '../../models/failures.ts';
import { condenseMemories } from '../../models/tasks/condense-memories.ts';
import { jointDate, jointUse, type Step } from '../../rules/change.ts';
import { chooseSummaryLines, type Item, statedBy } from '../../rules/condensed.ts';
import { currentOf } from '../../rules/earlier.ts';
import { hasLayout, onOneLine } from '../../rules/layout.ts';
import { type Memory, newMemory } from '../../rules/memory.ts';
import { SUMMARY_CATEGORY } from '../../rules/protection.ts';
import { categoryTag, LINES_PER_SUMMARY, type Summary, summaryItem, summaryText } from '../../rules/summary.ts';
import { answersOf, condense } from '../steps/condense.ts';
import type { Category } from './categories.ts';
import { park } from './due.ts';

const condenser = {
  task: condenseMemories('summary'),
  fewest: 1,
  // A model writes one answer word by word, so several short ones end sooner, and a repair costs less.
  most: 20,
  // So that no item can pass for a heading.
  asStored: onOneLine,
  choose: chooseSummaryLines,
};

type Updating = Work<'categories_updated' | 'left_out_for_layout'>;

/** Gives a category's due memories their lines, and parks those that the model fails to state. */
export async function updateSummaries(work: Updating, category: Category): Promise<void> {
  const memories = await withoutLeftOut(work, await work.memories.read(category.due));
  if (memories.length === 0) return;
  const parts = await condense(work, condenser, memories);
  const answers = answersOf(work, parts);
  const items = answers.flatMap((answer) => answer.items);

  // New lines fill the summary that has room, and then further ones.
  const { open } = category;
  const room = open ? LINES_PER_SUMMARY - open.items.length : 0;
  const pages = [items.slice(0, room), ...slices(items.slice(room), LINES_PER_SUMMARY)];
  const stored = await allFinished(
    pages.map((added, index) => added.length > 0 && store(work, category, added, index === 0 ? open : undefined)),
  );
  work.count('categories_updated', Number(stored.includes(true)));

  const stated = new Set(statedBy(items));
  const passedOver = answers.flatMap((answer) => answer.memories).filter((memory) => !stated.has(memory));
  if (passedOver.length > 0) work.leaveUndone({ parked: 'no line that passed the gates states it' }, passedOver.length);
  await park(work, [...passedOver, ...parts.flatMap((part) => ('parked' in part.reply ? part.memories : []))]);
}

async function withoutLeftOut(work: Updating, memories: Memory[]): Promise<Memory[]> {
  const isSecret = await Promise.all(memories.map(work.isSecret));
  const open = memories.filter((_, index) => !isSecret[index]);
  const prose = open.filter((memory) => !hasLayout(currentOf(memory)));
  work.count('left_out_for_layout', open.length - prose.length);
  return prose;
}

async function store(work: Work, { name, audience }: Category, added: Item[], summary?: Summary): Promise<boolean> {
  const sources = unique(added.flatMap((item) => item.sources));
  const items = [...(summary?.items ?? []), ...added.map(summaryItem)];
  const holders = summary ? [summary.memory, ...sources] : sources;
  const text = await work.vectors.embed(summaryText(name, items), holders);
  if (text instanceof CallFailure) work.leaveUndone(text, sources.length);
  if (text instanceof CallFailure) return false;

  const fields = {
    scope: audience.scope,
    teamId: audience.teamId,
    unknownValues: audience.unknownValues,
    category: SUMMARY_CATEGORY,
    tags: [SUMMARY_CATEGORY, categoryTag(name)],
    source: 'summarization',
    activeAt: jointUse(sources).activeAt,
  };
  const memory = summary?.memory ?? newMemory(audience.userId, text.content, fields);
  const own: Step = { action: summary ? 'edit' : 'create', memory, edit: { text, items, ...jointDate(holders) } };
  const steps = [own, ...sources.map((source) => ({ action: 'keep' as const, memory: source }))];
  const outcome = await work.apply({
    kind: 'summarize',
    reason: `${statedBy(added).length} memories summarized`,
    steps,
  });
  if (outcome === 'collided') work.count('changes_dropped');
  return outcome === 'applied';
}
