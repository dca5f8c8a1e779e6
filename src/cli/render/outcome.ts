import { counted, number } from '../../counted.ts';
import { addUsage, noUsage, tokensIn, type Usage } from '../../models/budget.ts';
import type { RunStatus } from '../../store/ledger/runs.ts';
import { type Fact, paint } from './layout.ts';
import { duration } from './values.ts';

export function renderOutcome(status: RunStatus): string {
  if (status === 'success' || status === 'running') return paint.green(status);
  return status === 'failed' ? paint.red(status) : paint.yellow(status);
}

export function renderJobHeading(job: string, dryRun: boolean, status: RunStatus, seconds: number): string {
  return `${paint.bold(job)}${dryRun ? ' (dry run)' : ''}: ${renderOutcome(status)} in ${duration(seconds)}`;
}

export const resultFact = (name: string, count: number): Fact => [name.replaceAll('_', ' '), number(count)];

export function renderUsage(used: Partial<Usage>): string {
  const usage = addUsage(noUsage(), used);
  return [
    counted(usage.chat_calls, 'chat call'),
    `${counted(usage.embedded_inputs, 'input')} embedded`,
    counted(tokensIn(usage), 'token'),
    ...(usage.cost === null ? [] : [`cost ${usage.cost.toFixed(4)}`]),
  ].join(', ');
}
