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

test('a file that 0.1.0 imported brings the copies that it dropped and later texts, and nothing deleted', async () => {
  const database = await createDatabase(inject('templates').empty);
  const row = (text, tag, deleted) => `
    insert into memory_documents (user_id, source_ref, tags, content, content_hash, content_bytes, deleted_at)
    select id, 'agent:cook', '{${tag}}', '${text}', '${hashOf(text)}', ${text.length}, ${deleted} from users;`;
  await database.execute(`${memoryTables(384)} ${bookkeeping}
    create table cems_migrations as select 1 as version;
    insert into cems_store (created_by_cems) values (true);
    insert into users (username, api_key_hash, api_key_prefix) values ('default', '', '');
    ${row('Likes tea', '', null)} ${row('Lives in Berlin', 'id:m-1', null)} ${row('Deleted', '', 'now()')}
    insert into cems_imported select user_id, content_hash from memory_documents;
    insert into cems_imported select id, '${hashOf('Purged')}' from users;`);
  const settings = settingsFrom(database.env);
  const store = await openStore(settings);
  onTestFinished(() => store.close().then(database.drop));
  const records = [
    ...['Likes tea', 'Deleted', 'Purged'].map((memory) => ({ memory, agent_id: 'cook' })),
    { memory: 'Likes tea', agent_id: 'clerk' },
    { memory: 'Lives in Lisbon', agent_id: 'cook', id: 'm-1', categories: ['home'] },
  ];
  const file = await checkFile([Buffer.from(jsonLines(records))]);

  const report = await importMemories({ store, settings }, file).finally(file.close);

  expect(report).toMatchObject({ imported: 1, edited: 1, exact_copies: 1, deleted_earlier: 2 });
  expect(await query(store)`select content from memory_documents where category = 'home'`).toHaveLength(1);
});
