import { allFinished, atMost } from '../../collections.ts';
import type { NoAnswer } from '../../engine/asker.ts';
import type { Work } from '../../engine/work.ts';
import { CallFailure } from '../../models/failures.ts';
import { jointDate, type Step, type SummaryItem } from '../../rules/change.ts';
import { currentOf } from '../../rules/earlier.ts';
import { hasLayout, onOneLine } from '../../rules/layout.ts';
import type { Memory } from '../../rules/memory.ts';
import { holdsSecret } from '../../rules/secrets.ts';
import { shortId } from '../../rules/short-id.ts';
import {
  citedBy,
  isUnchecked,
  isUntouched,
  liveLines,
  restingOn,
  type Summary,
  summaryItem,
  textWith,
} from '../../rules/summary.ts';

type Checking = Work<'lines_checked' | 'lines_dropped' | 'lines_uncheckable'>;

/** No `line` is left of one that failed. */
type Verdict = { line: SummaryItem | undefined; isUncheckable?: true };

/** Puts the lines that earlier releases wrote through the gates. The engine restores what they turn out not to state. */
export async function checkEarlierLines(work: Checking): Promise<void> {
  const summaries = (await work.memories.readSummaries()).filter((summary) => liveLines(summary).some(isUnchecked));
  await atMost(work.settings.CEMS_LLM_CONCURRENCY, summaries, async (summary) => {
    const setback = work.gates.obstacle() ?? (await checkSummary(work, summary));
    if (setback) work.leaveUndone(setback, summary.items.filter(isUnchecked).length);
  });
}

async function checkSummary(work: Checking, summary: Summary): Promise<NoAnswer | undefined> {
  const [{ memory }, lines] = [summary, liveLines(summary)];
  const memories = await work.memories.readByIds(citedBy(lines));
  const results = await allFinished<Verdict | NoAnswer>(
    lines.map((line) => (isUnchecked(line) ? checkLine(work, line, memories) : { line })),
  );
  const setback = results.flatMap((result) => ('line' in result ? [] : result))[0];
  if (setback) return setback;
  const verdicts = results.filter((result) => 'line' in result);
  const checked = verdicts.map(({ line }) => line);

  // The text of a summary that a person edited, pinned or got back by an undo is theirs.
  const isTheirs = !isUntouched(summary) || work.memories.isOffLimits(memory);
  const items = isTheirs
    ? lines.map((line, index) => ({ ...line, stated: checked[index]?.stated ?? purgedOf(line, memories) }))
    : checked.filter((line) => line !== undefined);
  const content = isTheirs || items.length === 0 ? memory.content : textWith(summary, items);
  const sources = [...memories.values()];
  const text = content === memory.content ? undefined : await work.vectors.embed(content, [memory, ...sources]);
  if (text instanceof CallFailure) return { failed: text };

  const edit = { text, items, ...(text && sources.length > 0 && jointDate(sources)) };
  const step: Step = items.length > 0 ? { action: 'edit', memory, edit } : { action: 'retire', memory };
  const reason = `${items.length} of the ${lines.length} lines that an earlier release wrote are kept`;
  if ((await work.apply({ kind: 'check', reason, steps: [step] })) !== 'applied') return undefined;
  const uncheckable = verdicts.filter(({ isUncheckable }) => isUncheckable).length;
  work.count('lines_checked', lines.filter(isUnchecked).length - uncheckable);
  work.count('lines_uncheckable', uncheckable);
  work.count('lines_dropped', lines.length - items.length);
  const name = `summary ${shortId(memory.id)}`;
  if (uncheckable > 0) work.note(`read ${name} yourself: its lines without a date could not be checked`);
  if (isTheirs && checked.includes(undefined))
    work.note(`read ${name} yourself: it is pinned or edited, and so keeps lines that failed the check`);
  return undefined;
}

/** A line that stays without having passed is still all that is left of these. */
const purgedOf = (line: SummaryItem, memories: Map<string, Memory>) =>
  restingOn(line).filter((id) => !memories.has(id));

async function checkLine(work: Work, line: SummaryItem, memories: Map<string, Memory>): Promise<Verdict | NoAnswer> {
  if ((await holdsSecret(line.text)) || (await holdsSecret(line.project ?? ''))) return { line: undefined };
  const sources = line.sources.flatMap(({ id, hash }) => (memories.get(id)?.hash === hash ? memories.get(id)! : []));
  if (sources.length < line.sources.length)
    return { line: { ...line, stated: purgedOf(line, memories) }, isUncheckable: true };
  const isSecret = await Promise.all(sources.map(work.isSecret));
  const isMisfit = (source: Memory) => source.project !== line.project || hasLayout(currentOf(source));
  if (isSecret.includes(true) || sources.some(isMisfit)) return { line: undefined };
  const text = onOneLine(line.text);
  const reply = await work.gates.check(text, sources);
  if ('failed' in reply || 'noModel' in reply) return reply;
  const stated = 'answer' in reply ? reply.answer.stated : [];
  return { line: stated.length > 0 ? summaryItem({ text, sources, stated }) : undefined };
}
