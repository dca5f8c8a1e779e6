import type { Advice } from '../../audit/advice.ts';
import type { Audit } from '../../audit/audit.ts';
import type { Finding } from '../../audit/findings.ts';
import { AUDIT_RULES } from '../../audit/rules/registry.ts';
import { secretRule } from '../../audit/rules/secret.ts';
import { sum } from '../../collections.ts';
import { number } from '../../counted.ts';
import { shortId } from '../../rules/short-id.ts';

const MAX_EXAMPLES = 2;
const MAX_FILE_FINDINGS = 20;

/** One kind of problem in the text report. */
export interface AuditSection {
  label: string;
  count: number;
  /** True if the audit can state that the store has no such problem. */
  isClean: boolean;
  /** True if a count of 0 is shown, because it holds only for what was compared. */
  isPartial?: boolean;
  examples?: { location: string; text: string }[];
  /** True if `--json` lists more than the report does. */
  isTruncated?: boolean;
  advice?: Advice;
  /** What to do where no command applies. */
  instruction?: string;
}

const createSection = (label: string, count: number, fields: Partial<AuditSection> = {}): AuditSection => ({
  label,
  count,
  isClean: count === 0,
  ...fields,
});

export function listSections(audit: Audit): AuditSection[] {
  const { advice, families, voted_noise: noiseIds } = audit;
  return [
    ...listDuplicateSections(audit),
    createSection('Open conflicts', audit.open_conflicts, { advice: advice.open_conflicts }),
    ...(audit.files ? [] : listRowSecretSections(audit)),
    ...AUDIT_RULES.filter((rule) => audit.files || rule !== secretRule).map(({ name }) =>
      createRuleSection(audit, name),
    ),
    createSection('In template groups', sum(families.map(({ count }) => count)), {
      examples: families
        .slice(0, MAX_EXAMPLES)
        .map(({ count, example }) => ({ location: `${number(count)} like:`, text: example })),
      isTruncated: families.length > 1 || (advice.families?.count ?? 0) < (families[0]?.count ?? 0),
      advice: advice.families,
    }),
    createSection('Voted noise', noiseIds.length, {
      isTruncated: (advice.voted_noise?.count ?? 0) < noiseIds.length,
      advice: advice.voted_noise,
    }),
    createSection('Broken vectors', audit.broken_vectors, { advice: advice.broken_vectors }),
  ];
}

/** "None" is stated only if everything was compared with everything else of its user. */
function listDuplicateSections(audit: Audit): AuditSection[] {
  const { copies, similar_pairs: pairCount, coverage, advice } = audit;
  const hasSkippedText = Object.keys(coverage.skipped).some((reason) => !['headings', 'blank lines'].includes(reason));
  const isComplete = !hasSkippedText && audit.partition_keys.length === 0;
  return [
    createSection('Copies', copies, {
      isClean: isComplete && copies === 0,
      isPartial: !isComplete,
      advice: pairCount > 0 ? undefined : advice.sweep,
    }),
    createSection('Similar pairs', pairCount, {
      isClean: isComplete && pairCount === 0,
      isPartial: !isComplete,
      advice: advice.sweep,
    }),
  ];
}

function listRowSecretSections(audit: Audit): AuditSection[] {
  const { secrets, masked_secrets: maskedSecrets, secrets_left_alone: skippedKeys, advice } = audit;
  return [
    createSection('Secrets', secrets.length, {
      isClean: secrets.length + skippedKeys.length === 0,
      examples: maskedSecrets.slice(0, MAX_EXAMPLES).map(({ id, text }) => ({ location: shortId(id), text })),
      isTruncated: (advice.secrets?.count ?? 0) < secrets.length,
      advice: advice.secrets,
    }),
    createSection('Other secrets', skippedKeys.length, {
      isClean: false,
      examples: skippedKeys.slice(0, MAX_EXAMPLES).map((key) => ({ location: key, text: '' })),
      isTruncated: skippedKeys.length > MAX_EXAMPLES,
      instruction: 'cems skips these rows: delete them in the application.',
    }),
  ];
}

const formatLocation = (finding: Finding) =>
  'ids' in finding ? finding.ids.join(' ') : `${finding.path}:${finding.line}`;

function createRuleSection({ findings, files, secrets }: Audit, ruleName: string): AuditSection {
  const isSecretRule = ruleName === secretRule.name;
  const violations = findings.filter(({ rule }) => rule === ruleName);
  const maxExamples = files ? MAX_FILE_FINDINGS : MAX_EXAMPLES;
  const label = isSecretRule
    ? 'Secrets'
    : ruleName.replaceAll('-', ' ').replace(/^./, (initial) => initial.toUpperCase());
  const instruction = isSecretRule
    ? 'Remove each from its file, and rotate it.'
    : `Edit these ${files ? 'lines' : 'memories'}.`;
  // An item can hold a secret that the scan of its file does not locate.
  const count = violations.length || (isSecretRule ? secrets.length : 0);
  return createSection(label, count, {
    isClean: count === 0 && files?.scanned === files?.total,
    examples: violations
      .slice(0, maxExamples)
      .map((finding) => ({ location: formatLocation(finding), text: finding.message })),
    isTruncated: count > Math.min(violations.length, maxExamples),
    instruction,
  });
}
