import { NotFoundError } from '../errors.ts';
import { riskOf } from '../rules/risk.ts';
import type { Context } from '../store/db/store.ts';
import { readJournal } from '../store/ledger/read-journal.ts';
import { listRuns, type RunFilter } from '../store/ledger/runs.ts';
import { countUnsettled } from '../store/memories/overview.ts';
import { describeChanges } from './describe-changes.ts';
import { findRun } from './find-one.ts';

export type ShownRun = Awaited<ReturnType<typeof showRun>>;

const MOST_RISKY = 3;
const NIGHT_MS = 6 * 3_600_000;

/** A run with its digest. `last` is the latest real run of one of the `jobs`, whatever people have done since. */
export async function showRun(context: Context, name: string, jobs: string[], { limit, job, since }: RunFilter) {
  const { store, userId } = context;
  const nightly = { userId, since, jobs: job ? [job] : jobs, real: true };
  const [latest] = name === 'last' ? await listRuns(store, { ...nightly, limit: 1 }) : [{ id: name }];
  if (!latest)
    throw new NotFoundError(
      `${job ?? 'No job'} has ${job ? 'not ' : ''}run ${since ? 'since then' : 'yet'}. "cems runs" lists all runs.`,
    );
  const all = await findRun(context, latest.id);
  const [{ id: runId, started_at: start }] = all;
  const isWanted = (each: { job: string }) => each.job === (job ?? each.job);
  if (!all.some(isWanted)) throw new NotFoundError(`That run has no job "${job}".`);

  const entries = (await readJournal(store, { runId, userId })).filter(isWanted);
  const rated = entries.map((entry) => ({ entry, ...riskOf(entry) })).sort((a, b) => b.risk - a.risk);
  const risky = rated.filter(({ risk, entry }) => risk > 0 && !entry.undoneAt);
  const around =
    name === 'last' && !job
      ? await listRuns(store, { ...nightly, since: new Date(start.getTime() - NIGHT_MS), limit: 20 })
      : [];
  return {
    run_id: runId,
    digest: {
      kinds: Array.from(
        Map.groupBy(rated, ({ label }) => label),
        ([label, same]) => ({ kind: same[0]!.entry.kind, label, count: same.length }),
      ),
      undone: entries.filter(({ undoneAt }) => undoneAt).length,
      riskiest: await describeChanges(
        store,
        risky.slice(0, MOST_RISKY).map(({ entry }) => entry),
      ),
      open_conflicts: (await countUnsettled(store, userId)).openConflicts,
      /** Cron starts each job as a run of its own. */
      same_night: around.filter(({ id, changes, status }) => id !== runId && (changes > 0 || status !== 'success')),
    },
    jobs: all.filter(isWanted),
    change_count: all[0].job === 'purge' ? all[0].changes : entries.length,
    changes: await describeChanges(store, entries.slice(0, limit)),
  };
}
