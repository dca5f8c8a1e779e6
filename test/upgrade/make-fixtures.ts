// Has a built checkout of a release work on invented memories, and saves its stores in a folder named for its version.
// Needs tar and pg_dump:  CEMS_TEST_DATABASE_URL=… npx tsx test/upgrade/make-fixtures.ts CHECKOUT
import { createEmbedded, createOnServer, serverUrl } from '../support/database.ts';
import { serverSchema } from '../support/server-schema.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { archiveEmbedded, dumpDatabase, writeFixture } from './archives.ts';
import { LIVE_STATE, MODELS, OBSERVATIONS, PURGED } from './fixture.ts';
import { createReleaseClient } from './release-client.ts';

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
const notes = (texts, fields = {}) =>
  texts.map((content, n) => ({ content, user: 'studio', created_at: daysAgo(3 - n / 100), ...fields }));
const observations = (project, texts) => notes(texts, { category: 'observation', source_ref: `project:${project}` });

const MEMORIES = [
  ...notes(['The kiln cools overnight.'], { tags: ['kiln'], shown_count: 2, last_shown_at: daysAgo(2) }),
  ...notes(['the kiln  cools overnight'], { tags: ['safety'], shown_count: 3, last_shown_at: daysAgo(1) }),
  ...notes([
    'The packing room label printer needs vendor firmware 4.2 for barcodes.',
    'The packing room label printer needs vendor firmware 4.2 after resets.',
    'The north loading dock closes weekday deliveries promptly at 17:00.',
    'The north loading dock closes weekday deliveries promptly at 19:00.',
    'Wholesale customers pay each printed glaze invoice within 30 calendar days.',
    'Wholesale customers pay each printed glaze invoice within 45 calendar days.',
  ]),
  ...notes(
    [
      'Cobalt oxide comes from the supplier in Stoke.',
      'Seconds are sold at the spring market.',
      'The van is serviced in March.',
    ],
    {
      category: 'purchasing',
      created_at: daysAgo(120),
    },
  ),
  ...notes([PURGED], { created_at: daysAgo(60), deleted_at: daysAgo(50) }),
  ...observations('shop', OBSERVATIONS),
];

const MEM0_EXPORT = {
  results: ['Prefers stoneware to porcelain', 'Teaches a wheel class on Tuesdays'].map((memory, n) => ({
    id: `mem0-${n}`,
    memory,
    user_id: 'tutor',
    agent_id: 'planner',
    created_at: daysAgo(200),
  })),
};

/** Only a dry run sees these, so their answers are paid for and not yet used. */
const PENDING = [
  ...notes([
    'The big clay mixer needs fresh lithium grease on both bearings weekly.',
    'The big clay mixer needs fresh lithium grease on both bearings indoors.',
  ]),
  ...observations('workshop', [
    'Wheels wobble when cold.',
    'Aprons hang near sinks.',
    'Slip dries quickly.',
    'Shelves sag under platters.',
    'Sponges wear out.',
    'Windows stick in winter.',
    'Brushes shed bristles.',
    'Buckets crack outside.',
    'Stools are too low.',
    'Lamps flicker sometimes.',
  ]),
];

if (!serverUrl || !process.argv[2]) throw new Error('Set CEMS_TEST_DATABASE_URL, and name a built checkout.');
const checkout = process.argv[2];
const version = (await createReleaseClient(checkout, {}).runCommand(['--version'])).trim();
const provider = await startProvider({ width: Number(MODELS.CEMS_EMBEDDING_DIMENSION) });

/** Gives each run that can be undone, with the state before it, and the export at the end. */
async function workOn(database) {
  const env = { ...database.env, ...MODELS, OPENAI_BASE_URL: provider.url };
  const { runCommand, runJsonCommand: cems, importDocument: load } = createReleaseClient(checkout, env);
  const runs = [];
  async function undoable(...args) {
    const [before] = await database.execute(LIVE_STATE);
    runs.push({ command: args.join(' '), id: (await cems(...args)).run_id, before });
  }
  const idOf = async (query) => (await database.execute(query))[0].id;

  await load(MEMORIES);
  await load(MEM0_EXPORT);
  await cems('purge', '--older-than', '30', '--yes');
  await undoable('pin', await idOf(`select id from memory_documents where content like 'Prefers%'`));
  for (const job of ['consolidation', 'reflect', 'summarization']) await undoable('maintenance', '--job', job);
  await undoable('resolve', await idOf(`select id from memory_conflicts where explanation like '%45%'`), 'keep_b');
  const [{ now }] = await database.execute('select array_agg(id) as now from memory_documents');
  await load(PENDING);
  for (const job of ['consolidation', 'reflect']) await cems('maintenance', '--job', job, '--dry-run');
  const pending = (await database.execute('select id from memory_documents'))
    .map(({ id }) => id)
    .filter((id) => !now.includes(id));
  return { runs, pending, exported: await runCommand(['export', '--with-retired']) };
}

for (const [kind, create, file, save] of [
  ['embedded', createEmbedded, 'embedded.tar.br', archiveEmbedded],
  ['postgres', createOnServer, 'postgres.sql.br', dumpDatabase],
  ['server', createOnServer, 'server.sql.br', dumpDatabase],
]) {
  const database = await create();
  try {
    if (kind === 'server') await database.execute(serverSchema({ width: MODELS.CEMS_EMBEDDING_DIMENSION }));
    const { exported, ...history } = await workOn(database);
    writeFixture(`${version}/${file}`, save(database));
    writeFixture(`${version}/${kind}.runs.br`, JSON.stringify(history));
    writeFixture(`${version}/${kind}.export.jsonl`, exported);
  } finally {
    await database.drop();
  }
}
await provider.close();
