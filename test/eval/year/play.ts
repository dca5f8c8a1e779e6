import { maintain } from '../../../src/engine/maintain.ts';
import { CemsError, Refusal } from '../../../src/errors.ts';
import { JOBS } from '../../../src/jobs/catalog.ts';
import { search } from '../../../src/review/search.ts';
import { dayOf } from '../../../src/rules/dates.ts';
import { DAY } from '../../../src/rules/protection.ts';
import { nextRun, timetable } from '../../../src/rules/timetable.ts';
import type { Settings } from '../../../src/settings/load-settings.ts';
import { connectInMemory } from '../../../src/store/db/connect-embedded.ts';
import { storeOn } from '../../../src/store/db/open-store.ts';
import { type Context, query } from '../../../src/store/db/store.ts';
import { add } from '../../../src/transfer/add.ts';
import { withMovableClock } from './clock.ts';
import type { DataSet, DatedMemory } from './data-set.ts';

export interface Year {
  jobs: string[];
  /** Played from the first memory on, and for longer if the memories go on. */
  nights: number;
  /** Whether the agent searches, and so keeps some memories from ageing. */
  used: boolean;
}

export type Hit = { content: string; created_at: string | null };

const HITS_SHOWN = 5;
/** More than fit into the tokens that are scored. */
const HITS_READ = 100;
const noonOf = (date: string) => Date.parse(`${date}T12:00Z`);

/** Plays the agent's days and the jobs' nights on a new store. Then it asks the questions, which nothing saw before. */
export const play = (data: DataSet, settings: Settings, year: Year) =>
  withMovableClock(async (setClock) => {
    const start = noonOf(data.memories[0]!.date);
    const end = Math.max(start + year.nights * DAY, noonOf(data.memories.at(-1)!.date) + DAY);
    setClock(start);
    const store = await storeOn(await connectInMemory('the store of the evaluation'), settings);
    const context = { settings, store };
    const problems: string[] = [];
    try {
      const days = Map.groupBy(data.memories, ({ date }) => noonOf(date));
      for (let noon = start; noon < end; noon += DAY) {
        for (const { time, memories, job } of [
          { time: noon, memories: days.get(noon) ?? [], job: undefined },
          ...runsAfter(noon, settings, year.jobs),
        ]) {
          setClock(time);
          if (memories) await workADay(context, memories, year.used);
          else problems.push(...(await runJob(context, job)));
        }
        // As autovacuum would, which the embedded store lacks while it is open.
        if ((noon - start) % (30 * DAY) === 0) await query(store)`vacuum analyze`;
      }
      setClock(end);
      const live = await query(store)<{
        content: string;
      }>`select content from memory_documents where deleted_at is null`;
      const hits: Hit[][] = [];
      for (const { question } of data.questions) hits.push(await search(context, question, { limit: HITS_READ }));
      return { texts: live.map(({ content }) => content), hits, problems, nights: (end - start) / DAY };
    } finally {
      await store.close();
    }
  });

/** The runs of the next 24 hours, in the order of the schedule. */
const runsAfter = (time: number, settings: Settings, jobs: string[]) =>
  timetable(JOBS, settings)
    .filter(({ job }) => jobs.includes(job))
    .map((slot) => ({ job: slot.job, time: nextRun(slot, new Date(time)).getTime(), memories: undefined }))
    .filter((run) => run.time <= time + DAY)
    .sort((a, b) => a.time - b.time);

async function runJob(context: Context, job: string): Promise<string[]> {
  const { exit_code, problems } = await maintain(context, JOBS, { job });
  const described = problems.map((problem) => `${job} on ${dayOf(Date.now())}: ${problem}`);
  // A refused key would fail again on every night.
  if (exit_code === 1 || exit_code === 2) throw new CemsError(described.join('\n'), exit_code);
  return described;
}

/** The agent looks up its first subject of the day, and then writes. */
async function workADay(context: Context, memories: DatedMemory[], used: boolean): Promise<void> {
  if (used && memories[0]) await search(context, memories[0].content, { limit: HITS_SHOWN });
  for (const { content, project, category } of memories) {
    await add(context, { content, category, source_ref: project }).catch((error) => {
      // No store takes a text that it has live, maintained or not.
      if (!(error instanceof Refusal)) throw error;
    });
  }
}
