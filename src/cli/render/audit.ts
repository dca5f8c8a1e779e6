import type { Audit } from '../../audit/audit.ts';
import { counted, number } from '../../counted.ts';
import { BUILTIN_MODEL, TRY_LOCAL } from '../../models/builtin-embedder.ts';
import { describeBlockedDuplicates, describeUncomparedPartitions } from '../../rules/partition-keys.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { renderAdvice } from './audit-advice.ts';
import { type AuditSection, listSections } from './audit-sections.ts';
import { bar, blocks, clip, hang, paint, wrap } from './layout.ts';
import { safeLine } from './safe-text.ts';

const AGE_LABELS = {
  week: 'this week',
  month: 'this month',
  quarter: '3 months',
  year: 'this year',
  older: 'older',
  undated: 'undated',
};
const MAX_BLOCKING_KEYS = 5;
const [LABEL_WIDTH, COUNT_WIDTH, BAR_WIDTH] = [18, 6, 12];

const renderCount = (label: string, count: number, total: number) =>
  `${label.padEnd(LABEL_WIDTH)}${number(count).padStart(COUNT_WIDTH + 1)}  ${bar(count, total, BAR_WIDTH)}`.trimEnd();

/** `configFile` is the value of `--config`, which advice repeats. */
export function renderAudit(audit: Audit, settings: Settings, configFile?: string): string {
  const sections = listSections(audit);
  function renderSection({
    label,
    count,
    examples = [],
    isPartial,
    isTruncated,
    advice,
    instruction,
  }: AuditSection): string[] {
    if (count === 0) return isPartial ? [renderCount(label, 0, 0) + paint.dim('  (of those compared)')] : [];
    const remedy = advice ? renderAdvice(advice, settings, configFile) : instruction && hang('  ', instruction);
    return [
      paint.bold(renderCount(label, count, audit.memories)) + (isTruncated ? paint.dim('  (--json lists all)') : ''),
      ...examples.map(({ location, text }) => paint.dim(renderExample(safeLine(location), safeLine(text)))),
      ...(remedy ? [paint.cyan(remedy)] : []),
    ];
  }
  const blockedLines = audit.blocked_duplicates
    .slice(0, MAX_BLOCKING_KEYS)
    .map(({ key, count }) => wrap(paint.bold(`${safeLine(describeBlockedDuplicates(key, count))}.`)));
  const cleanLabels = sections
    .filter(({ isClean }) => isClean)
    .map(({ label }) => label.replace(/^In /, '').toLowerCase());
  const cleanLines = cleanLabels.length > 0 ? [wrap(paint.green(`None: ${cleanLabels.join(', ')}.`))] : [];
  return blocks(
    renderOverview(audit),
    [...blockedLines, ...sections.flatMap(renderSection), ...cleanLines].join('\n'),
    renderEstimate(audit, settings),
  );
}

/** The location is never clipped, so that an editor can open it. */
function renderExample(location: string, text: string): string {
  const [prefix, clipped] = [`  ${location}`, clip(`  ${location}  ${text}`.trimEnd())];
  return clipped.startsWith(prefix) ? clipped : prefix;
}

function renderOverview(audit: Audit): string {
  const { memories, users, text_bytes: bytes, partition_keys: partitionKeys } = audit;
  const size = bytes < 1e6 ? `${number(Math.ceil(bytes / 1e3))} kB` : `${number(Math.round(bytes / 1e6))} MB`;
  const ages = Object.entries(audit.ages).filter(([, count]) => count > 0);
  const partitionNote = describeUncomparedPartitions(partitionKeys).replace(/^./, (initial) => initial.toUpperCase());
  return [
    wrap(`${paint.bold(counted(memories, 'memory'))} of ${counted(users, 'user')}, ${size}: ${safeLine(audit.store)}`),
    wrap(describeCoverage(audit)),
    ...(partitionKeys.length > 0 ? [wrap(`${safeLine(partitionNote)}.`)] : []),
    ...ages.map(([band, count]) => renderCount(`  ${AGE_LABELS[band as keyof typeof AGE_LABELS]}`, count, memories)),
  ].join('\n');
}

function describeCoverage({ coverage: { total, compared, skipped }, files }: Audit): string {
  const reasons = Object.entries(skipped).map(([reason, count]) => `${number(count)} ${reason}`);
  const scope = files ? `${counted(total, 'byte')} in ${counted(files.total, 'file')}` : counted(total, 'row');
  return `Compared ${number(compared)} of ${scope}.${reasons.length > 0 ? ` Skipped: ${reasons.join(', ')}.` : ''}`;
}

function renderEstimate({ estimate, compared_by: comparedBy }: Audit, settings: Settings): string {
  const isInProcess = comparedBy !== 'stored vectors';
  const providerNote =
    isInProcess && settings.embedding ? " A sweep uses the provider's embedder, and may find other pairs." : '';
  return (
    wrap(
      `A sweep would cost about ${counted(estimate.tokens, 'token')}, and reconcile at most ${number(estimate.reconcile_tokens_at_most)} more. Compared by ${safeLine(comparedBy)}${isInProcess ? ', in this process' : ''}.${providerNote} Nothing was written or sent.`,
    ) + (comparedBy === BUILTIN_MODEL && !settings.embedding ? `\n${hang('- ', TRY_LOCAL)}` : '')
  );
}
