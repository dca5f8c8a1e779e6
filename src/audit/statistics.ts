import type { Memory } from '../rules/memory.ts';
import { DAY } from '../rules/protection.ts';
import { contentHoldsSecret } from '../rules/secret-labels.ts';
import { masked } from '../rules/secrets.ts';
import { checkRow, type RowFinding } from './findings.ts';
import { secretRule } from './rules/secret.ts';
import { getRowTexts } from './scanned-texts.ts';
import type { LeftAlone, Seen } from './survey.ts';
import { TemplateGroupCollector } from './template-groups.ts';

/** The maximum age of a memory in each band, in days. */
const MAX_AGE_DAYS = { week: 7, month: 30, quarter: 90, year: 365, older: Infinity };
const MAX_MASKED_SECRETS = 20;

/** What can be said of a store by looking at one row at a time. */
export class AuditStatistics {
  byteCount = 0;
  /** The user of each memory. */
  readonly userIds = new Map<string, string>();
  readonly ages = { week: 0, month: 0, quarter: 0, year: 0, older: 0, undated: 0 };
  readonly skippedRowCounts: Record<string, number> = {};
  readonly brokenVectorIds: string[] = [];
  readonly noiseIds: string[] = [];
  readonly secretIds = new Set<string>();
  readonly maskedSecrets: { id: string; text: string }[] = [];
  readonly skippedSecretKeys: string[] = [];
  readonly findings: RowFinding[] = [];
  readonly templateGroups = new TemplateGroupCollector();

  /** If `isFileSource`, the rules run on whole files instead of here. */
  constructor(private readonly isFileSource: boolean) {}

  async addRow(row: Seen | LeftAlone): Promise<void> {
    const holdsSecret = await this.scanRow(row);
    if ('why' in row) {
      this.skippedRowCounts[row.why] = (this.skippedRowCounts[row.why] ?? 0) + 1;
      if (holdsSecret) this.skippedSecretKeys.push(row.key);
      return;
    }
    const { id, userId, content, noise, relevant } = row.memory;
    this.byteCount += Buffer.byteLength(content);
    this.userIds.set(id, userId);
    this.ages[getAgeBand(row.memory)]++;
    if (!row.vector) this.brokenVectorIds.push(id);
    if (noise > relevant) this.noiseIds.push(id);
    if (!holdsSecret) this.templateGroups.add(row);
    else if (this.secretIds.add(id).size <= MAX_MASKED_SECRETS) this.maskedSecrets.push({ id, text: masked(content) });
  }

  /** Records the findings of `row`, and returns whether it holds a secret. An item does not hold that of its heading. */
  private async scanRow(row: Seen | LeftAlone): Promise<boolean> {
    if (this.isFileSource)
      return 'why' in row ? contentHoldsSecret(row.text) : contentHoldsSecret(row.memory.content, row.memory.project);
    const findings = await checkRow('why' in row ? row.key : row.memory.id, getRowTexts(row));
    this.findings.push(...findings);
    return findings.some(({ rule }) => rule === secretRule.name);
  }
}

function getAgeBand({ isDated, saidAt }: Memory) {
  const bands = Object.keys(MAX_AGE_DAYS) as (keyof typeof MAX_AGE_DAYS)[];
  return isDated ? bands.find((band) => Date.now() - saidAt < MAX_AGE_DAYS[band] * DAY)! : 'undated';
}
