import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, watch, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planPurge, purge } from '../../src/review/purge.ts';
import { serverUrl } from '../support/database.ts';
import { COPIES, PARAPHRASES } from '../support/examples.ts';
import { filesHolding } from '../support/folders.ts';
import { describeStores } from '../support/world.ts';

const SECRET = 'zq7xv9kkw';
const KEPT = 'The spare key hangs by the kiln.';
const retired = { deleted_at: new Date(0) };

describe.skipIf(serverUrl)('the embedded store', () => {
  describeStores(
    'destroyed text',
    (world) => {
      const inStore = (path) => join(world.env.CEMS_DATA_DIR, 'pgdata', path);
      const purgeAll = async (cems) => purge(cems, await planPurge(cems, 0));
      const fileOfMemories = async () =>
        (await world.query(`select pg_relation_filepath('memory_documents') as f`))[0].f;

      async function traces(text = SECRET) {
        await world.store.close();
        return filesHolding(world.env.CEMS_DATA_DIR, text);
      }

      test('after a purge it is in no table, index, statistic or log segment', async () => {
        await world.add(KEPT);
        await world.add(`The vault code is ${SECRET}.`, { ...retired, tags: [SECRET], project: SECRET });
        await world.add(`${SECRET} ${randomBytes(9000).toString('base64')}`, retired);
        await world.query('analyze');
        await world.query('select pg_switch_wal()');
        const before = await traces();
        for (const place of [/pg_wal/, /\/2619$/]) expect(before).toContainEqual(expect.stringMatching(place));

        await purgeAll(await world.context());

        expect(await traces()).toEqual([]);
        expect(await world.texts()).toEqual([KEPT]);
      });

      test('nor in the statistics of a table that is now empty', async () => {
        for (const n of [1, 2]) await world.add(`Code ${n} is ${SECRET}.`, retired);
        await world.query('analyze');

        await purgeAll(await world.context());

        expect(await traces()).toEqual([]);
      });

      test('nor after --hard, nor after the next run', async () => {
        const copy = `the kiln cools${' '.repeat(9)}overnight`;
        const survivor = await world.add(COPIES[0], { tags: ['pinned'] });
        await world.add(copy, { near: survivor });
        expect(await traces(copy)).not.toEqual([]);

        for (const flags of [{ hard: true }, {}]) {
          await world.consolidate(flags);
          expect(await traces(copy)).toEqual([]);
        }
      });

      test('nor in the journal that a run tidies away after a year', async () => {
        await world.pair(...PARAPHRASES, 0.9);
        await world.consolidate();
        // While its source exists, a merge's entry is kept.
        await purgeAll(await world.context());
        await world.query('update cems_steps set earlier_text = $1 where earlier_text is not null', SECRET);
        await world.passDays(366);
        expect(await traces()).not.toEqual([]);

        await world.consolidate();

        expect(await traces()).toEqual([]);
      });

      test('nor in the files that a killed process left behind', async () => {
        await world.add(SECRET, retired);
        const tables = dirname(await fileOfMemories());
        mkdirSync(inStore('base/pgsql_tmp'), { recursive: true });
        for (const path of [`${tables}/999999`, `${tables}/999999.1`, 'base/pgsql_tmp/pgsql_tmp42.0'])
          writeFileSync(inStore(path), SECRET);

        await purgeAll(await world.context());

        expect(await traces()).toEqual([]);
      });

      test('the next command finishes a scrub that was killed', async () => {
        await world.add(KEPT);
        await world.add(SECRET, retired);
        const tables = inStore(dirname(await fileOfMemories()));
        const { child, finished } = await world.startCems(['purge', '--older-than', '0', '--yes']);
        const known = new Set(readdirSync(tables));
        const watcher = watch(tables, (_, name) => /^\d+$/.test(name) && !known.has(name) && child.kill('SIGKILL'));
        expect((await finished.finally(() => watcher.close())).signal).toBe('SIGKILL');
        expect(await traces()).not.toEqual([]);

        expect(await world.texts()).toEqual([KEPT]);

        expect(await traces()).toEqual([]);
      });

      test('a run that destroys nothing rewrites nothing', async () => {
        await world.pair(...COPIES, 0.99);
        const before = await fileOfMemories();

        await world.consolidate();
        await world.store.close();

        expect(await fileOfMemories()).toBe(before);
      });
    },
    ['own'],
  );
});
