// What a run does besides its job when the store is a mirror.

import { number } from '../counted.ts';
import { UsageError } from '../errors.ts';
import { DAY } from '../rules/protection.ts';
import type { Store } from '../store/db/store.ts';
import { countUndatedRows } from '../store/ledger/undated-rows.ts';
import { expireSavedRows } from '../store/mirror/saved-row-expiry.ts';
import { expireTombstones } from './erasure/expire-tombstones.ts';
import type { JobReport } from './report.ts';
import type { Run } from './run.ts';
import { fillMirror } from './vectors/fill-mirror.ts';

export async function beginOnSource(run: Run, userId?: string): Promise<void> {
  const { store, models, request, tally } = run;
  const { pulled, vectors } = store.mirror!;
  await expireTombstones(run, userId);
  for (const [why, count] of Object.entries(pulled.leftAlone)) {
    tally.count('rows_left_alone', count);
    tally.note(`${number(count)} left alone: ${why}`);
  }
  for (const { reason, count } of await countUndatedRows(store))
    tally.note(`${number(count)} not dated by git, which the next run tries again: ${reason}`);
  if (request.switchModel && vectors?.switchTo) return;
  const objection = await models.vectors.source.objection();
  if (objection) {
    // What is due must not be kept for as long as a setting is wrong.
    await endOnSource(run, userId);
    throw new UsageError(objection.message);
  }
  for (const failure of await fillMirror(run, userId)) tally.fail(failure);
}

export async function endOnSource({ store, settings, request, now, tally }: Run, userId?: string): Promise<void> {
  const days = settings.CEMS_KEEP_RETIRED_DAYS;
  // By default, nothing that was retired from a file expires, nor the last copy of a fact.
  const isConfigured = settings.given.some(({ name }) => name === 'CEMS_KEEP_RETIRED_DAYS');
  if (days === null || request.dryRun || (store.mirror!.isFiles && !isConfigured)) return;
  const cutoff = new Date(now - days * DAY);
  tally.count('retired_expired', await expireSavedRows(store, { cutoff, userId, includesLastCopies: isConfigured }));
}

/** A dry run's plan as a diff of each file, if the source is files. */
export function previewOnSource({ mirror }: Store, reports: JobReport[]) {
  const texts = new Map<string, string | null>();
  for (const { id, action, content, new_content } of reports.flatMap(({ changes }) =>
    changes.flatMap(({ memories }) => memories),
  )) {
    if (action === 'retire' || action === 'destroy') texts.set(id, null);
    else if (action === 'restore' || new_content !== undefined) texts.set(id, new_content ?? content);
  }
  return mirror?.preview(Array.from(texts, ([id, text]) => ({ id, text })));
}
