import { expect, inject, onTestFinished, test } from 'vitest';
import { hashOf } from '../../src/rules/memory.ts';
import { openStore } from '../../src/store/db/open-store.ts';
import { query } from '../../src/store/db/store.ts';
import { bookkeeping } from '../../src/store/ledger/migrations/001-bookkeeping.ts';
import { memoryTables } from '../../src/store/ledger/migrations/memory-tables.ts';
import { checkFile } from '../../src/transfer/check-file.ts';
import { importMemories } from '../../src/transfer/import-memories.ts';
import { createDatabase } from '../support/database.ts';
import { jsonLines } from '../support/files.ts';
import { settingsFrom } from '../support/settings.ts';

/** Each record, with the `source_ref` that release 0.1.0 gave it. */
const LEGACY_IMPORTS = [
  [{ content: 'Likes tea', agent_id: 'cook', run_id: 'r1' }, null],
  [{ content: 'Likes rice', agent_id: 'cook', run_id: 'r1', user_id: 'default' }, null],
  [{ content: 'Likes figs', run_id: 'r1' }, null],
  [{ content: 'Lives in Berlin', agent_id: 'cook', id: 'm-1' }, null],
  [{ content: 'Likes plums', agent_id: 'cook', source_ref: 'project:orchard' }, 'project:orchard'],
  [{ memory: 'Likes leeks', agent_id: 'cook', run_id: 'r1' }, 'agent:cook'],
  [{ memory: 'Likes kale', run_id: 'r1' }, null],
  [{ content: 'Deleted since', agent_id: 'cook', run_id: 'r1' }, null],
];
const RECORDS = LEGACY_IMPORTS.map(([record]) => record);

async function openLegacyStore() {
  const database = await createDatabase(inject('templates').empty);
  const inserts = LEGACY_IMPORTS.map(
    ([{ memory, content = memory, id }, project]) => `
      insert into memory_documents (user_id, source_ref, tags, content, content_hash, content_bytes)
      select id, ${project && `'${project}'`}, '{${id ? `id:${id}` : ''}}', '${content}', '${hashOf(content)}',
        ${content.length} from users;`,
  );
  await database.execute(`${memoryTables(384)} ${bookkeeping}
    create table cems_migrations as select 1 as version;
    insert into cems_store (created_by_cems) values (true);
    insert into users (username, api_key_hash, api_key_prefix) values ('default', '', '');
    ${inserts.join('')}
    update memory_documents set deleted_at = now() where content = 'Deleted since';
    insert into cems_imported select user_id, content_hash from memory_documents;`);
  const settings = settingsFrom(database.env);
  const store = await openStore(settings);
  onTestFinished(() => store.close().then(database.drop));
  return {
    listLiveMemories: () =>
      query(store)`select content, source_ref from memory_documents where deleted_at is null order by content`,
    async importRecords(records) {
      const file = await checkFile([Buffer.from(jsonLines(records))]);
      return importMemories({ store, settings }, file).finally(file.close);
    },
  };
}

test('records with agent_id and run_id that 0.1.0 imported are not doubled, and a deleted one stays deleted', async () => {
  const { importRecords, listLiveMemories } = await openLegacyStore();
  const memoriesBefore = await listLiveMemories();

  for (let repetition = 0; repetition < 2; repetition++)
    expect(await importRecords(RECORDS)).toMatchObject({ imported: 0, deleted_earlier: 1 });

  expect(await listLiveMemories()).toEqual(memoriesBefore);
});

test("a known id with a new text edits its memory, and a new record gets its agent's project", async () => {
  const { importRecords, listLiveMemories } = await openLegacyStore();
  const records = [
    { content: 'Lives in Lisbon', agent_id: 'cook', id: 'm-1' },
    { content: 'Likes yams', agent_id: 'cook', run_id: 'r1' },
    { memory: 'Likes leeks', agent_id: 'clerk', run_id: 'r1' },
  ];

  expect(await importRecords(records)).toMatchObject({ imported: 2, edited: 1 });

  expect(await listLiveMemories()).toEqual(
    expect.arrayContaining([
      { content: 'Lives in Lisbon', source_ref: null },
      { content: 'Likes yams', source_ref: 'agent:cook/run:r1' },
      { content: 'Likes leeks', source_ref: 'agent:clerk/run:r1' },
    ]),
  );
});
