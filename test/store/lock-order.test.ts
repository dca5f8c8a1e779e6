import pg from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { explainDatabaseError } from '../../src/store/db/explain-error.ts';
import { rememberAnswers } from '../../src/store/ledger/answers.ts';
import { decideAfresh, exempt, exemptRestored } from '../../src/store/ledger/exemptions.ts';
import { saveMarks } from '../../src/store/ledger/marks.ts';
import { replaceWaitingPairs } from '../../src/store/ledger/waiting-pairs.ts';
import { markShown } from '../../src/store/memories/browse.ts';
import { saveFingerprints } from '../../src/store/vectors/fingerprints.ts';
import { stage } from '../../src/store/vectors/staging.ts';
import { serverUrl } from '../support/database.ts';
import { addManyNotes, note, range } from '../support/notes.ts';
import { WIDTH } from '../support/vectors.ts';
import { describeStores } from '../support/world.ts';

/** In descending order, which is also the order of insertion, so that no query plan sorts them by accident. */
const IDS = range(6).map((index) => `${7 - index}0000000-0000-4000-8000-000000000000`);
const MEMORIES = IDS.map((id) => ({ id, hash: 'hash' }));

const createChunk = (id) => ({ id, memoryId: id, seq: 0, pos: 0, content: 'x', vector: new Float32Array(WIDTH) });

const WRITERS = {
  rememberAnswers: (store) =>
    rememberAnswers(
      store,
      MEMORIES.map((memory, index) => ({ key: `key ${index}`, version: 1, sources: [memory] })),
    ),
  saveMarks: (store) =>
    saveMarks(
      store,
      'consolidation',
      IDS.map((id) => ({ id, stamp: null, open: true })),
    ),
  replaceWaitingPairs: (store) =>
    replaceWaitingPairs(
      store,
      [],
      [0, 2, 4].map((index) => ({ a: MEMORIES[index], b: MEMORIES[index + 1], score: 0.9 })),
    ),
  saveFingerprints: (store) =>
    saveFingerprints(
      store,
      MEMORIES.map((memory) => ({ ...memory, wording: 'x', sketch: new Int32Array(32) })),
      1,
    ),
  stage: (store) =>
    stage(
      store,
      { model: 'next', width: WIDTH },
      MEMORIES.map((memory) => ({ ...memory, chunks: [createChunk(memory.id)] })),
    ),
  exempt: (store) => exempt(store, { ids: IDS, from: 'rewrite' }),
  exemptRestored,
  decideAfresh: (store) => decideAfresh(store, [{ kind: 'merge', steps: IDS.map((memoryId) => ({ memoryId })) }]),
  markShown: (store) => markShown(store, IDS),
};

// The embedded store has one connection, and so no lock contention.
describe.runIf(serverUrl)('on PostgreSQL', () => {
  describeStores(
    'row locks',
    (storeFixture) => {
      test.each(Object.keys(WRITERS))('%s holds no higher id while it waits for a lower one', async (name) => {
        for (const [index, id] of IDS.entries()) await storeFixture.add(note(index), { id });
        await storeFixture.query(
          `insert into cems_retired (memory_id, user_id, kind) select id, user_id, 'merge' from memory_documents`,
        );
        const [{ store }, userId] = [await storeFixture.context(), await storeFixture.user('ada')];
        const competitor = new pg.Client(storeFixture.env.CEMS_DATABASE_URL);
        await competitor.connect();
        onTestFinished(() => competitor.end());
        await competitor.query('begin');
        await competitor.query('select from memory_documents where id = $1 for update', [IDS.at(-1)]);

        const write = WRITERS[name](store, userId);
        const waitingSql = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
        await vi.waitUntil(async () => (await storeFixture.query(waitingSql)).length > 0, { timeout: 30_000 });
        const { rowCount } = await competitor.query('select from memory_documents for update skip locked');
        const retirements = await competitor.query('select from cems_retired for update skip locked');
        await competitor.query('commit');
        await write;

        expect([rowCount, retirements.rowCount]).toEqual([IDS.length, IDS.length]);
      });

      test('1,000 similar rows in one run cause no deadlock', async () => {
        const text = (index) =>
          `Heartbeat check ${index} completed and all monitored systems were operating normally today`;
        await addManyNotes(storeFixture, 1000, { text });

        const report = await storeFixture.consolidate({ fullSweep: true });

        expect(report).toMatchObject({ exit_code: 0, problems: [] });
        expect(report.results.conflicts_found).toBeGreaterThan(500);
        // A change that loses a deadlock is retried, so only this counter shows it. Disconnecting flushes the counter.
        await storeFixture.store.close();
        const statistics = await storeFixture.query(
          'select deadlocks::int from pg_stat_database where datname = current_database()',
        );
        expect(statistics).toEqual([{ deadlocks: 0 }]);
      });
    },
    ['own'],
  );
});

test.each([
  ['40P01', 'deadlock detected'],
  ['40001', 'could not serialize access due to concurrent update'],
  ['55P03', 'canceling statement due to lock timeout'],
  ['57014', 'canceling statement due to statement timeout'],
  ['25P03', 'terminating connection due to idle-in-transaction timeout'],
])('SQLSTATE %s gets a remedy in place of "%s"', (code, rawMessage) => {
  const error = explainDatabaseError(Object.assign(new Error(rawMessage), { code }), 'the store');

  expect(error).toMatchObject({
    exitCode: 1,
    message: expect.stringMatching(/nothing is lost. Run the command again/),
  });
  expect(error.message).not.toContain(rawMessage);
});
