import { number } from '../../counted.ts';
import type { ForgetPlan } from '../../review/forget/plan-forget.ts';
import { joinTexts } from '../../rules/distillation.ts';
import { listEarlierBlocks } from '../../rules/earlier.ts';
import type { Memory } from '../../rules/memory.ts';
import { shortId } from '../../rules/short-id.ts';
import { hang } from './layout.ts';
import { safeLine, safeLines } from './safe-text.ts';

/** Shows the whole of each text that `forget` will remove, for at most `maxEntryCount` memories. */
export function renderForgetPlan(plan: ForgetPlan, maxEntryCount: number): string {
  const { memories, tombstoned, mergedIn, lineMatches, matching = '' } = plan;
  const createEntry = (memory: Memory, labels: (string | false)[], text = joinTexts(memory)) => ({
    label: `${shortId(memory.id)}  ${labels.filter(Boolean).join(', ')}`,
    text,
  });
  const getMatchingLines = ({ content }: Memory) =>
    listEarlierBlocks(content)
      .filter((block) => block.includes(matching))
      .join('\n');
  const entries = [
    ...memories.map((memory) => createEntry(memory, [memory.user, memory.retiredAt !== null && 'retired'])),
    ...lineMatches.map((memory) => createEntry(memory, [memory.user, 'only this line'], getMatchingLines(memory))),
    ...tombstoned.map((memory) => createEntry(memory, [memory.user, 'no longer in the source'])),
    ...mergedIn.map((memory) => createEntry(memory, ['merged in'])),
  ];
  const lines = entries.slice(0, maxEntryCount).map(({ label, text }) => hang(`${safeLine(label)}: `, safeLines(text)));
  const hiddenCount = entries.length - lines.length;
  return [...lines, ...(hiddenCount > 0 ? [`and ${number(hiddenCount)} more, which --verbose lists`] : [])].join('\n');
}
