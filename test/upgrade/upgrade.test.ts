// The fixtures are stores that release 0.1.0 really made: see make-fixtures.ts. Nothing here may depend on their age.

import { chmodSync } from 'node:fs';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { maintain } from '../../src/engine/maintain.ts';
import { withStore } from '../../src/engine/open.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { undoRun } from '../../src/review/undo-run.ts';
import { openStore } from '../../src/store/db/open-store.ts';
import { checkFile } from '../../src/transfer/check-file.ts';
import { exportMemories } from '../../src/transfer/export-memories.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { createDatabase } from '../support/database.ts';
import { bytesOf } from '../support/files.ts';
import { filesHolding, openToOthers } from '../support/folders.ts';
import { settingsFrom } from '../support/settings.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { parseExport, readFixture, restoreDump, restoreEmbedded, sortById } from './archives.ts';
import { LIVE_STATE, MODELS, PURGED } from './fixture.ts';

const exportOf = (kind) => parseExport(readFixture(`0.1.0/${kind}.export.jsonl`));

const TABLES = `users memory_documents memory_chunks memory_conflicts cems_runs cems_changes cems_steps
  cems_earlier_chunks cems_retired cems_summaries cems_answers cems_answer_sources cems_imported`.split(/\s+/);
const ALL_ROWS = `select ${TABLES.map((table) => `(select json_agg(t order by t::text) from ${table} t) as ${table}`)}`;

let provider;
beforeAll(async () => {
  provider = await startProvider({ width: Number(MODELS.CEMS_EMBEDDING_DIMENSION) });
});
afterAll(() => provider.close());

const settingsOf = (database) => settingsFrom({ ...database.env, ...MODELS, OPENAI_BASE_URL: provider.url });

async function exported(cems) {
  const records = [];
  for await (const page of exportMemories(cems, true)) records.push(...page);
  return sortById(records);
}

const fromFolder = () => restoreEmbedded('0.1.0/embedded.tar.br');
const fromDump = (kind) => restoreDump(`0.1.0/${kind}.sql.br`, inject('templates').empty);

// The tests of a store run in order: the last one undoes its history.
describe.each([
  ['an embedded store', 'embedded', fromFolder],
  ['a PostgreSQL store', 'postgres', fromDump],
  ["a CEMS server's database", 'server', fromDump],
])('%s from release 0.1.0', (_, kind, restore) => {
  const { runs, pending } = JSON.parse(`${readFixture(`0.1.0/${kind}.runs.br`)}`);
  let database, rowsBefore, cems;
  const select = async (text) => (await sql.raw(text).execute(cems.store.db)).rows[0];

  beforeAll(async () => {
    database = await restore(kind);
    [rowsBefore] = await database.execute(ALL_ROWS);
    const settings = settingsOf(database);
    cems = { settings, store: await openStore(settings) };
  });
  afterAll(async () => {
    await cems?.store.close();
    await database.drop();
  });

  test('opens with every memory, chunk, conflict, run and journal entry', async () => {
    expect(TABLES.filter((table) => !rowsBefore[table])).toEqual([]);
    expect(new Set(rowsBefore.cems_changes.map((change) => change.kind))).toEqual(
      new Set(['pin', 'merge', 'conflict', 'reflect', 'summarize', 'prune', 'resolve']),
    );

    expect(await select(ALL_ROWS)).toMatchObject(rowsBefore);
    expect(await exported(cems)).toMatchObject(exportOf(kind));
  });

  test('pays for no remembered answer again', async () => {
    provider.requests = [];

    const merging = await maintain(cems, JOBS, { job: 'consolidation', fullSweep: true, dryRun: true });
    const reflecting = await maintain(cems, JOBS, { job: 'reflect', dryRun: true });

    expect(merging).toMatchObject({ exit_code: 0, results: { duplicates_merged: 1 } });
    expect(reflecting).toMatchObject({ exit_code: 0, results: { observations_removed: 10 } });
    const remembered = ['judge_pairs', 'merge_memories', 'condense_memories'];
    // The remembered merge is no shorter than its sources, and so gets its repair.
    const asked = provider.requests.filter(({ task }) => remembered.includes(task));
    expect(asked).toMatchObject([
      { task: 'merge_memories', input: { groups: [{ must_not_add: [expect.any(String)] }] } },
    ]);
  });

  test('has each of its runs undone exactly', async () => {
    for (const { command, id, before } of runs.toReversed()) {
      expect(await undoRun(cems, id), command).toMatchObject({ skipped: [] });

      const { memories, conflicts } = await select(LIVE_STATE);
      expect({ memories: memories.filter((memory) => !pending.includes(memory.id)), conflicts }, command).toEqual(
        before,
      );
    }
  });
});

test("one command makes that release's embedded files private, and takes out what it had purged", async () => {
  const database = await fromFolder();
  onTestFinished(database.drop);
  chmodSync(database.name, 0o755);
  expect(openToOthers(database.name)).not.toEqual([]);
  expect(filesHolding(database.name, PURGED)).not.toEqual([]);

  await withStore(settingsOf(database), {}, async () => {});

  expect(openToOthers(database.name)).toEqual([]);
  expect(filesHolding(database.name, PURGED)).toEqual([]);
});

test("that release's export imports whole", async () => {
  const database = await createDatabase(inject('templates').own);
  onTestFinished(database.drop);
  const settings = settingsOf(database);
  const file = await checkFile(bytesOf(readFixture('0.1.0/embedded.export.jsonl')), {});
  onTestFinished(file.close);

  await withStore(settings, {}, async (store) => {
    await importMemories({ settings, store }, file, {});

    expect(await exported({ settings, store })).toMatchObject(exportOf('embedded'));
  });
});
