// What release 0.1.0 derived: a summary of two lines for three pruned memories, a written merge, and reflections.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { sql } from 'kysely';
import { expect, inject, onTestFinished, test } from 'vitest';
import { maintain } from '../../src/engine/maintain.ts';
import { JOBS } from '../../src/jobs/catalog.ts';
import { planPurge, purge } from '../../src/review/purge.ts';
import { openStore } from '../../src/store/db/open-store.ts';
import { listMemories } from '../../src/store/memories/browse.ts';
import { createDatabase } from '../support/database.ts';
import { settingsFrom } from '../support/settings.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { MODELS } from './fixture.ts';

const [COBALT, SECONDS, VAN] = [
  'Cobalt oxide comes from the supplier in Stoke.',
  'Seconds are sold at the spring market.',
  'The van is serviced in March.',
];

/** `before` is SQL for what had happened by the time of the upgrade. */
async function upgraded(before = '') {
  const database = await createDatabase(inject('templates').empty);
  await database.execute(`${brotliDecompressSync(readFileSync(join(import.meta.dirname, '0.1.0/server.sql.br')))}`);
  if (before) await database.execute(before);
  const provider = await startProvider({ width: Number(MODELS.CEMS_EMBEDDING_DIMENSION) });
  const offline = settingsFrom(database.env);
  const settings = settingsFrom({ ...database.env, ...MODELS, OPENAI_BASE_URL: provider.url });
  const store = await openStore(settings);
  onTestFinished(async () => {
    await Promise.all([store.close(), provider.close()]);
    await database.drop();
  });
  const query = async (text) => (await sql.raw(text).execute(store.db)).rows;
  const live = async () =>
    (await query('select content from memory_documents where deleted_at is null order by 1')).map(
      ({ content }) => content,
    );
  return {
    provider,
    query,
    live,
    memories: async () => await listMemories(store, { limit: 100 }),
    summary: async () =>
      (await live()).filter((text) => text.startsWith('# Summary') && text.includes('purchasing')).join(),
    summarize: (flags = {}) => maintain({ settings, store }, JOBS, { job: 'summarization', ...flags }),
    summarizeOffline: () => maintain({ settings: offline, store }, JOBS, { job: 'summarization' }),
    purge: async () => purge({ settings, store }, await planPurge({ settings, store }, 36_500)),
  };
}

test('with no model its summary stays as it is, and prunes nothing more', async () => {
  const cems = await upgraded();
  await cems.query(`update memory_documents set deleted_at = null where content = '${VAN}'`);
  await cems.query(`update cems_ages set written_at = d.updated_at, active_at = '2020-01-01', renewed_at = null
    from memory_documents d where d.id = memory_id and content = '${VAN}'`);
  const summary = await cems.summary();

  const { results } = await cems.summarizeOffline();

  expect(results.held_for_summary).toBeGreaterThan(0);
  expect(await cems.summary()).toBe(summary);
  expect(await cems.live()).toContain(VAN);
});

test('a model checks and dates its lines once, as a dry run foresees', async () => {
  const cems = await upgraded();

  const [dry, real] = [await cems.summarize({ dryRun: true }), await cems.summarize()];

  expect(real).toMatchObject({ results: { ...dry.results, lines_checked: 2 }, usage: { chat_calls: 0 } });
  expect((await cems.summary()).match(/^- .* \(\d{4}-\d\d-\d\d\)$/gm)).toHaveLength(2);
  expect(await cems.live()).not.toContain(COBALT);
  expect((await cems.summarize()).results.lines_checked).toBeUndefined();
});

test.each([
  ['is unsound', false, [COBALT, VAN]],
  ['states one source of two', true, [VAN]],
])('of a line that %s, what is not stated comes back and stays', async (_, sound, restored) => {
  const cems = await upgraded();
  cems.provider.check = ({ text, sources }) => {
    const cobalt = sources.find((each) => each.text === COBALT);
    return text.includes('Cobalt') ? { sound, holds_for: [cobalt.id] } : undefined;
  };
  cems.provider.condense = () => [];

  expect((await cems.summarize()).results.memories_restored).toBe(restored.length);
  await cems.summarize({ force: true });

  expect((await cems.live()).filter((text) => [COBALT, SECONDS, VAN].includes(text))).toEqual(restored);
  expect((await cems.summary()).includes('Cobalt')).toBe(restored.length === 1);
});

/** SQL that makes the fixture's summary say something else, as if that release had written it so. */
const rewritten = (from, to) => `
  update public.cems_summaries set items = replace(items::text, '${from}', '${to}')::jsonb;
  update public.memory_documents set content = replace(content, '${from}', '${to}') where content like '# Summary%';`;
const DESTROY_VAN = `
  delete from public.memory_documents where content = '${VAN}';`;

test('a line whose source was destroyed is counted apart, named, and outlives an append', async () => {
  const cems = await upgraded(DESTROY_VAN);
  const [{ id }] = await cems.query(`select id from memory_documents where content like '# Summary%purchasing%'`);

  const { results, notes } = await cems.summarize();

  expect(results).toMatchObject({ lines_checked: 1, lines_uncheckable: 1, memories_restored: 1 });
  expect(results.purged_facts_lost).toBeUndefined();
  expect(notes).toContainEqual(expect.stringContaining(id.slice(0, 8)));
  await cems.query(`update memory_documents set content = content || ' Call ahead.',
    content_hash = encode(sha256(convert_to(content || ' Call ahead.', 'UTF8')), 'hex') where content = '${COBALT}'`);
  await cems.summarize();
  expect(await cems.summary()).toContain('van is serviced');
});

test.each([
  ['is there', '', undefined],
  ['was destroyed', DESTROY_VAN, 1],
])('a line that holds a secret is dropped unseen, if its source %s', async (_, before, lost) => {
  const cems = await upgraded(rewritten('in March.', 'in March. The password is Xk29fjs81.') + before);

  const { results } = await cems.summarize();

  expect([results.lines_dropped, results.purged_facts_lost]).toEqual([1, lost]);
  expect(JSON.stringify([await cems.live(), cems.provider.requests])).not.toContain('Xk29fjs81');
});

test('a pinned summary that keeps a failed line is named', async () => {
  const pinned = `update public.memory_documents set tags = tags || '{pinned}' where content like '# Summary%'`;
  const cems = await upgraded(rewritten('in March.', 'in May.') + pinned);

  expect((await cems.summarize()).notes).toContainEqual(expect.stringMatching(/summary \w{8} .* failed the check/));
});

test('a line that is not filed under the project of each source is written anew', async () => {
  const cems = await upgraded(
    `update public.memory_documents set source_ref = 'project:yard' where content = '${VAN}'`,
  );

  expect((await cems.summarize()).results.lines_dropped).toBe(1);
  expect((await cems.summary()).match(/.*\n.*van is/g)).toEqual(['## yard\n- The van is']);
});

test('a checker that approves everything changes nothing', async () => {
  const cems = await upgraded();
  const summary = await cems.summary();
  cems.provider.credulous = true;

  expect((await cems.summarize()).exit_code).toBe(3);
  expect(await cems.summary()).toBe(summary);
});

test('the sources of a summary that was deleted before the upgrade come back', async () => {
  const cems = await upgraded(`update public.memory_documents set deleted_at = now() where content like '# Summary%'`);

  await cems.summarizeOffline();

  expect(await cems.live()).toEqual(expect.arrayContaining([COBALT, SECONDS, VAN]));
});

test('an erasure reaches its merge, its reflection and its summary', async () => {
  const cems = await upgraded();
  const erased = ['after resets', 'Thumbnails', 'Cobalt'];
  await cems.query(`delete from memory_documents where deleted_at is not null and content ~ '${erased.join('|')}'`);

  await cems.purge();

  expect(await cems.live()).toEqual(
    expect.arrayContaining([
      'The packing room label printer needs vendor firmware 4.2 for barcodes.',
      'Checkout fails without cookies.',
      VAN,
    ]),
  );
  for (const { tablename } of await cems.query(`select tablename from pg_tables where schemaname = 'public'`))
    expect(await cems.query(`select '${tablename}' from ${tablename} t where t::text ~ '${erased.join('|')}'`)).toEqual(
      [],
    );
});

test('a survivor was said between its oldest and its latest source, and a memory dated at its import is undated', async () => {
  const cems = await upgraded(`
    update memory_documents set created_at = '2027-01-03' where id in (select memory_id from cems_retired where kind = 'merge');
    update memory_documents set created_at = '2026-01-01' where id in (select into_id from cems_retired where kind = 'merge');
    update memory_documents d set created_at = c.created_at from memory_chunks c where c.document_id = d.id and d.content = '${VAN}'`);
  const [{ id }] = await cems.query(`select into_id as id from cems_retired where kind = 'merge'`);

  const memories = await cems.memories();

  const { saidAt, saidSince, createdAt } = memories.find((memory) => memory.id === id);
  expect([Math.round((saidAt - createdAt) / 86_400_000), saidSince]).toEqual([367, createdAt]);
  expect([VAN, COBALT].map((text) => memories.find(({ content }) => content === text).isDated)).toEqual([false, true]);
});
