import { expect, test } from 'vitest';
import { JOB_NAMES } from '../../src/jobs/catalog.ts';
import { serverUrl } from '../support/database.ts';
import { runnerOf, summaryText } from '../support/jobs.ts';
import { note, numbersIn, range } from '../support/notes.ts';
import { randomVector, vectorNear } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

const NIGHTS = 365;
/** The embedded store stands for a laptop, which is off on most nights. */
const NIGHTS_BETWEEN_RUNS = serverUrl ? 1 : 4;
const ORDINARY = `deleted_at is null and category <> 'category-summary'`;

/** Each changes every so many days: often, after its summary, after its pruning, or once and early. */
const CHANGING = {
  'The kiln fires at': 17,
  'The studio rents shelves for': 50,
  'The wheel spins up to': 130,
  'The glaze bucket holds': 400,
};
const changesOn = (day, every) => day === 1 || day === 9 || day % every === 0;
const stateOf = (fact, day) => `${fact} ${5000 + day} units.`;

describeStores(
  'a year of nights with daily writes',
  (world) => {
    const [consolidate, reconcile, reflect, summarize, reindex] = JOB_NAMES.map((job) => runnerOf(world, job));

    /** The jobs judge age by the memories' own times and the last turn, and moving only those keeps a year quick. */
    const passDay = () =>
      world.query(`do $$ declare day interval := '24 hours'; begin
        set local session_replication_role = replica;
        update memory_documents set created_at = created_at - day, updated_at = updated_at - day,
          last_shown_at = last_shown_at - day where deleted_at is null or content like '%units.%';
        update cems_ages set written_at = written_at - day, active_at = active_at - day;
        update cems_visits set began_at = began_at - day, served_at = served_at - day;
      end $$`);

    async function workFor(day) {
      const fact = await world.add(note(day), { days: 0.5 });
      if (day % 5 === 0) await world.add(note(day).toLowerCase().replace(' v', '  V'), { days: 0.5, near: fact });
      for (const [fact, every] of Object.entries(CHANGING)) {
        const text = stateOf(fact, day);
        if (changesOn(day, every))
          await world.add(text, { days: 0.5, vector: vectorNear(randomVector(fact), 0.84, text) });
      }
      // Projects come and go, a month each.
      const project = `project:month-${Math.floor(day / 30)}`;
      await world.add(note(1000 + day), { days: 0.5, category: 'observation', project });
    }

    test('the live store levels off, has today’s facts, nothing protected is touched, and all that was retired can be restored', async () => {
      const guarded = [
        await world.add('The safe is behind the clock.', { tags: ['pinned'] }),
        await world.add('Never weld near the tank.', { category: 'gate-rules' }),
        await world.add('Ada prefers metric units.', { category: 'preferences' }),
        await world.add('The crane hums at dawn.', {
          category: 'observation',
          project: 'project:month-0',
          tags: ['pinned'],
        }),
      ];
      const favourite = await world.add('The canteen opens at 7.');
      const before = await Promise.all(guarded.map((memory) => world.row(memory)));
      const [reports, sizes] = [[], {}];

      for (const day of range(NIGHTS)) {
        await workFor(day);
        if (day % 20 === 0) await world.update(favourite, { last_shown_at: new Date() });
        const nightly = day % NIGHTS_BETWEEN_RUNS ? [] : [consolidate, reconcile, reflect];
        const jobs = [...nightly, ...(day % 7 ? [] : [summarize]), ...(day % 30 ? [] : [reindex])];
        for (const run of jobs) reports.push(await run());
        if (day % 7 === 0) {
          [{ size: sizes[day] }] = await world.query(
            `select count(*)::int as size from memory_documents where ${ORDINARY}`,
          );
          // As autovacuum would on a server: passing days leaves many dead rows, and plans need statistics.
          await world.query('vacuum analyze memory_documents, cems_retired, cems_checks, cems_ages, cems_runs');
        }
        await passDay();
      }

      expect(reports.flatMap(({ problems }) => problems)).toEqual([]);
      expect(sizes[364]).toBeLessThanOrEqual(sizes[182] * 1.1);
      expect(sizes[364]).toBeLessThan(200);
      expect(await world.texts()).toContain(favourite.text);
      const yearOlder = (time) => new Date(time.getTime() - NIGHTS * 86_400_000);
      expect(await Promise.all(guarded.map((memory) => world.row(memory)))).toEqual(
        before.map((row) => ({ ...row, created_at: yearOlder(row.created_at), updated_at: yearOlder(row.updated_at) })),
      );
      const remembered = new Set(numbersIn((await world.texts()).join(' ')));
      expect([...range(NIGHTS), ...range(NIGHTS, 1001)].filter((n) => !remembered.has(n))).toEqual([]);
      expect(numbersIn(await summaryText(world))).toEqual(expect.arrayContaining(range(300)));
      const current = (await world.texts())
        .flatMap((text) => text.split('\n'))
        .filter((line) => !line.startsWith('Earlier ('));
      for (const [fact, every] of Object.entries(CHANGING)) {
        const latest = range(NIGHTS).findLast((day) => changesOn(day, every));
        const stated = current.flatMap((line) => line.match(new RegExp(`${fact} \\d+ units.`, 'g')) ?? []);
        expect(new Set(stated), fact).toEqual(new Set([stateOf(fact, latest)]));
      }

      // As the server restores. The soundness check that follows shows that each still has its chunks.
      const restored = await world.query(
        'update memory_documents set deleted_at = null where deleted_at is not null returning id',
      );
      expect(restored.length).toBeGreaterThan(NIGHTS);
      expect(await world.texts()).toEqual(expect.arrayContaining([...range(NIGHTS), ...range(NIGHTS, 1001)].map(note)));
    }, 300_000);
  },
  ['own'],
);
