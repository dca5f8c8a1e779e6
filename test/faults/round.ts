import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import type { Site } from '../bench/sources.ts';
import { NEW_MODEL } from '../bench/workload/oracle.ts';
import type { Fault } from './injected-faults.ts';
import type { Target } from './targets.ts';
import { lostFacts, WORKLOADS } from './workloads.ts';

export type Rehearsal = Awaited<ReturnType<typeof rehearse>>;

const commandOf = (job: string) => ['maintenance', '--job', job, ...(job === 'reindex' ? ['--switch-model'] : [])];

const settingsOf = (job: string) => ({
  CEMS_LLM_TIMEOUT_SECONDS: '2',
  ...(job === 'reindex' && { CEMS_EMBEDDING_MODEL: NEW_MODEL }),
  // A source is summarized only if this is set.
  ...(job === 'summarization' && { CEMS_STALE_DAYS: '30' }),
});

/** What an undisturbed job makes of its workload, and how it and its undo usually go. */
export const rehearse = (target: Target, job: string) =>
  target.with(WORKLOADS[job], {}, async (site) => {
    async function watched(args: string[]) {
      let writes = 0;
      const stop = await target.writes(site)(() => writes++);
      const { seconds, report } = await site.cems(args, settingsOf(job)).finally(stop);
      return { seconds, writes, report };
    }
    const before = await target.read(site);
    const ofJob = await watched(commandOf(job));
    const after = await target.read(site);
    assert.ok(!isDeepStrictEqual(after, before), `${job} changes nothing`);
    const isUndoable = !isDeepStrictEqual(after.exact, before.exact);
    const ofUndo = isUndoable ? await watched(['undo', ofJob.report.run_id]) : undefined;
    return { target, job, after, ofJob, ofUndo };
  });

/** Hurts the job, or the undo of it, and throws unless all is well afterwards. Says whether the fault struck in time. */
export function round({ target, job, after, ofJob, ofUndo }: Rehearsal, fault: Fault, moment: number, inUndo: boolean) {
  return target.with(WORKLOADS[job], { disk: fault.disk }, async (site) => {
    const settings = settingsOf(job);
    const cems = async (...args: string[]) => (await site.cems(args, settings)).report;
    const before = await target.read(site);
    const args = inUndo ? ['undo', (await cems(...commandOf(job))).run_id] : commandOf(job);
    const { result, ...outcome } = await fault.strike(
      site,
      { start: () => site.start(args, settings), usual: inUndo ? ofUndo : ofJob, watchWrites: target.writes(site) },
      moment,
    );
    if (fault.isFatal && !outcome.struck) return outcome;
    assert.doesNotMatch(result.stderr, /^\s+at .*:\d+/m, 'a stack trace');
    if (result.code !== null) assert.equal(JSON.parse(result.stdout).success, result.code === 0);

    const hurt = await target.read(site);
    assert.deepEqual(lostFacts(WORKLOADS[job], hurt.texts), [], 'facts were lost');
    assert.deepEqual(hurt.frame, before.frame);
    const vectorsAtLast = job === 'reindex' ? after.vectors : before.vectors;
    if (job === 'reindex' && !isDeepStrictEqual(hurt.vectors, before.vectors))
      assert.deepEqual(hurt.vectors, after.vectors);

    await expireLeases(site);
    const { findings } = JSON.parse((await site.start(['doctor'], inUndo ? settings : {}).finished).stdout);
    assert.equal(findings.find(({ check }) => check === 'integrity')?.status, 'ok', JSON.stringify(findings));
    assert.deepEqual(target.strayFiles?.(site) ?? [], []);

    if (inUndo) await cems(...args);
    else {
      await cems(...commandOf(job));
      await cems('doctor');
      assert.deepEqual((await target.read(site)).texts, after.texts);
      for (const { id, changes } of (await cems('runs')).runs) if (changes > 0) await cems('undo', id);
    }
    const undone = await target.read(site);
    assert.deepEqual(undone.exact, before.exact);
    assert.deepEqual(undone.vectors, vectorsAtLast);
    assert.deepEqual(target.strayFiles?.(site) ?? [], []);
    return outcome;
  });
}

/** A killed run's lease would run out in 12 seconds. The embedded store needs no help, since it has one process at a time. */
async function expireLeases({ store }: Site) {
  if (!store.env.CEMS_DATABASE_URL) return;
  await store.use(async (client) => {
    const { rows } = await client.query(`select schemaname from pg_tables where tablename = 'cems_locks'`);
    for (const { schemaname } of rows)
      await client.query(`update ${schemaname}.cems_locks set expires_at = '-infinity';
        update ${schemaname}.cems_runs set heartbeat_at = started_at - interval '1 min'`);
  });
}
