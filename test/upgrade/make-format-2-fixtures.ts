// Runs a built checkout of commit 230e681 on invented memories, and saves its stores and mirrors.
// Needs git, tar and pg_dump:  CEMS_TEST_DATABASE_URL=… npx tsx test/upgrade/make-format-2-fixtures.ts CHECKOUT

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { mem0 } from '../sources/applications.ts';
import { createEmbedded, createOnServer, serverUrl } from '../support/database.ts';
import { serverSchema } from '../support/server-schema.ts';
import { bagOfWords } from '../support/simulated-models.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { archiveEmbedded, dumpDatabase, writeFixture } from './archives.ts';
import { OBSERVATIONS } from './fixture.ts';
import { DISMISSED_PAIR, PINNED_PAIR, RELEASE, SETTINGS, STATE_READERS, SUPERSEDED_PAIR } from './format-2-fixture.ts';
import { createReleaseClient } from './release-client.ts';

const DIMENSIONS = Number(SETTINGS.CEMS_EMBEDDING_DIMENSION);

/** Every target has these. The first of each pair is the older one. */
const PAIRS = [
  ['The kiln cools overnight.', 'the kiln  cools overnight'],
  [
    'The packing room label printer needs vendor firmware 4.2 for barcodes.',
    'The packing room label printer needs vendor firmware 4.2 after resets.',
  ],
  SUPERSEDED_PAIR,
  DISMISSED_PAIR,
  PINNED_PAIR,
];
const PAIR_AGES_IN_DAYS = [12, 4];

const STALE_TEXTS = [
  'Cobalt oxide comes from the supplier in Stoke.',
  'Seconds are sold at the spring market.',
  'The van is serviced in March.',
];

const getPastDate = (days) => new Date(Date.now() - days * 86_400_000);
const listPairTexts = () =>
  PAIRS.flatMap((pair) => pair.map((text, index) => ({ text, days: PAIR_AGES_IN_DAYS[index] })));

if (!serverUrl || !process.argv[2]) throw new Error('Set CEMS_TEST_DATABASE_URL, and name a built checkout.');
const provider = await startProvider({ width: DIMENSIONS });

const createClient = (database, env = {}) =>
  createReleaseClient(process.argv[2], {
    PATH: process.env.PATH,
    OPENAI_BASE_URL: provider.url,
    ...database.env,
    ...SETTINGS,
    ...env,
  });

/** Returns each run with the target's state before it, and the export after the last. */
async function recordHistory(client, readState, extraJobs = []) {
  const runs = [];
  async function recordRun(...args) {
    const before = await readState();
    runs.push({ command: args.join(' '), id: (await client.runJsonCommand(...args)).run_id, before });
  }

  const { memories } = await client.runJsonCommand('list');
  await recordRun('pin', memories.find(({ content }) => content === PINNED_PAIR[0]).id);
  await recordRun('maintenance', '--job', 'consolidation', '--full-sweep');
  const { conflicts } = await client.runJsonCommand('conflicts');
  const conflict = conflicts.find(({ doc_a_content }) => DISMISSED_PAIR.includes(doc_a_content));
  await recordRun('resolve', conflict.id, 'dismiss');
  for (const job of ['reconcile', ...extraJobs]) await recordRun('maintenance', '--job', job);

  const exported = await client.runCommand(['export', '--with-retired']);
  return { runs, exported, state: await readState(), recordedAt: new Date() };
}

async function recordStore(database) {
  const client = createClient(database);
  const toRecord = (content, days, fields = {}) => ({
    content,
    user: 'studio',
    created_at: getPastDate(days),
    ...fields,
  });
  await client.importDocument([
    ...listPairTexts().map(({ text, days }) =>
      toRecord(text, days, { tags: [`age-${days}`], shown_count: days, last_shown_at: getPastDate(days / 4) }),
    ),
    ...STALE_TEXTS.map((text) => toRecord(text, 120, { category: 'purchasing' })),
    ...OBSERVATIONS.map((text) => toRecord(text, 3, { category: 'observation', source_ref: 'project:shop' })),
  ]);
  return recordHistory(client, () => STATE_READERS.store({ database }), ['reflect', 'summarization']);
}

async function recordMarkdown(database) {
  const directory = mkdtempSync(join(tmpdir(), 'notes-'));
  try {
    const runGit = (args, env = {}) =>
      execFileSync('git', ['-c', 'user.name=Studio', '-c', 'user.email=studio@example.com', ...args], {
        cwd: directory,
        env: { ...process.env, ...env },
      });
    runGit(['init', '--quiet']);
    mkdirSync(join(directory, 'topics'));
    writeFileSync(join(directory, 'MEMORY.md'), '---\ntitle: Studio\n---\n\n# Routines\n\n');
    writeFileSync(
      join(directory, 'topics/clay.md'),
      '# Clay\r\n\r\n* Stoneware shrinks by a tenth.\r\n* Stoneware shrinks by a tenth.\r\n',
    );
    for (const [index, days] of PAIR_AGES_IN_DAYS.entries()) {
      appendFileSync(join(directory, 'MEMORY.md'), PAIRS.map((pair) => `- ${pair[index]}\n`).join(''));
      runGit(['add', '.']);
      runGit(['commit', '--quiet', '--message', 'Add notes'], { GIT_AUTHOR_DATE: getPastDate(days).toISOString() });
    }
    const client = createClient(database, { CEMS_SOURCE: `file:${directory}` });
    return await recordHistory(client, () => STATE_READERS.markdown({ directory }));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

async function recordMem0(database) {
  const application = mem0(true);
  const embedText = (text) => JSON.stringify(bagOfWords(text, SETTINGS.CEMS_EMBEDDING_MODEL, DIMENSIONS));
  const insertRow = (table, id, text, payload) =>
    database.execute(`insert into ${table} values ('${id}', '${embedText(text)}', $$${JSON.stringify(payload)}$$)`);

  await database.execute('create extension vector');
  for (const table of ['mem0', 'mem0_entities'])
    await database.execute(`create table ${table} (id uuid primary key, vector vector(${DIMENSIONS}), payload jsonb)`);
  const memories = listPairTexts().map(({ text, days }) => ({ id: randomUUID(), text, date: getPastDate(days) }));
  for (const memory of memories)
    await insertRow('mem0', memory.id, memory.text, application.rows({ ...memory, owner: 'studio' }).mem0.payload);
  for (const entity of ['kiln', 'printer', 'resets', '17:00', 'invoice']) {
    const linkedIds = memories.filter(({ text }) => text.includes(entity)).map(({ id }) => id);
    const payload = { data: entity, user_id: 'studio', linked_memory_ids: linkedIds };
    await insertRow('mem0_entities', randomUUID(), entity, payload);
  }
  return recordHistory(createClient(database, application.env), () => STATE_READERS.mem0({ database }));
}

async function recordServer(database) {
  await database.execute(serverSchema({ width: DIMENSIONS }));
  return recordStore(database);
}

for (const [archive, createDatabase, serialize, recorders] of [
  ['server.sql.br', createOnServer, dumpDatabase, { server: recordServer }],
  ['mem0.sql.br', createOnServer, dumpDatabase, { mem0: recordMem0 }],
  ['embedded.tar.br', createEmbedded, archiveEmbedded, { embedded: recordStore, markdown: recordMarkdown }],
]) {
  const database = await createDatabase();
  try {
    for (const [name, record] of Object.entries(recorders))
      writeFixture(`${RELEASE}/${name}.history.br`, JSON.stringify(await record(database)));
    writeFixture(`${RELEASE}/${archive}`, serialize(database));
  } finally {
    await database.drop();
  }
}
await provider.close();
