// The fixtures are stores and mirrors that commit 230e681 really made: see make-format-2-fixtures.ts.
import { createHash } from 'node:crypto';
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { callCems, jsonOf, scratchFolder } from '../support/cli.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { parseExport, readFixture, restoreDump, restoreEmbedded } from './archives.ts';
import { DISMISSED_PAIR, PINNED_PAIR, RELEASE, SETTINGS, STATE_READERS, SUPERSEDED_PAIR } from './format-2-fixture.ts';

const TARGETS = [
  { title: 'an embedded store', name: 'embedded', kind: 'store', archive: 'embedded.tar.br' },
  { title: 'the mirror of a Markdown directory', name: 'markdown', kind: 'markdown', archive: 'embedded.tar.br' },
  { title: "a CEMS 0.9.3 server's database", name: 'server', kind: 'store', archive: 'server.sql.br' },
  { title: 'the mirror of a mem0 table', name: 'mem0', kind: 'mem0', archive: 'mem0.sql.br' },
];

/**
 * Moves the times of runs, retirements and saved rows forward, so that nothing has expired however old the fixture is.
 * The memories' own dates stay, because the journal and the sources hold copies of them.
 */
const buildTimeShiftSql = (seconds) => `
  do $$ declare target record; begin
    set local session_replication_role = replica;
    for target in
      select table_schema, table_name, column_name from information_schema.columns
      join pg_tables on (schemaname, tablename) = (table_schema, table_name)
      where data_type like 'timestamp%' and table_schema ~ '^(public$|cems_)'
        and (column_name = 'deleted_at' or table_name not in ('memory_documents', 'memory_chunks', 'cems_ages', 'cems_imported'))
    loop
      execute format('update %I.%I set %3$I = %3$I + interval ''${seconds} seconds''',
        target.table_schema, target.table_name, target.column_name);
    end loop;
  end $$;`;

/** Points the only mirror at `directory`. The schema name is computed as format 2 does, not by the code under test. */
function buildRelocationSql(directory) {
  const sourceId = JSON.stringify(['file', directory]);
  const schema = `cems_mirror_${createHash('sha256').update(sourceId).digest('hex').slice(0, 12)}`;
  return `
    do $$ declare previous text; routine record; begin
      select nspname into strict previous from pg_namespace where nspname ~ '^cems_mirror_';
      execute format('alter schema %I rename to ${schema}', previous);
      for routine in select oid from pg_proc where pronamespace = '${schema}'::regnamespace loop
        execute replace(pg_get_functiondef(routine.oid), previous, '${schema}');
      end loop;
    end $$;
    comment on table ${schema}.cems_source is $$${sourceId}$$;`;
}

function writeMarkdownDirectory(files) {
  const directory = realpathSync(scratchFolder());
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  return directory;
}

let provider;
beforeAll(async () => {
  provider = await startProvider({ width: Number(SETTINGS.CEMS_EMBEDDING_DIMENSION) });
});
afterAll(() => provider.close());

describe.each(TARGETS)(`$title from ${RELEASE}`, ({ name, kind, archive }) => {
  const history = JSON.parse(`${readFixture(`${RELEASE}/${name}.history.br`)}`);

  async function restoreFixture() {
    const restore = archive.endsWith('.tar.br') ? restoreEmbedded : restoreDump;
    const database = await restore(`${RELEASE}/${archive}`, inject('templates').empty);
    onTestFinished(database.drop);
    const directory = kind === 'markdown' ? writeMarkdownDirectory(history.state) : undefined;
    const shiftSeconds = Math.floor((Date.now() - Date.parse(history.recordedAt)) / 1000);
    await database.execute(buildTimeShiftSql(shiftSeconds) + (directory ? buildRelocationSql(directory) : ''));

    const source = { markdown: `file:${directory}`, mem0: 'mem0' }[kind];
    const env = { ...database.env, ...SETTINGS, OPENAI_BASE_URL: provider.url, CEMS_SOURCE: source };
    const runJsonCommand = async (...args) => jsonOf(await callCems([...args, '--json'], { env }));
    const shiftTime = (time) => time && new Date(Date.parse(time) + shiftSeconds * 1000).toISOString();
    return {
      database,
      runJsonCommand,
      readState: () => STATE_READERS[kind]({ database, directory }),
      listMemories: async () => (await runJsonCommand('list')).memories,
      expectedExport: parseExport(history.exported).map((record) => ({
        ...record,
        deleted_at: shiftTime(record.deleted_at),
        // A mirror writes its copy again if the row has a new version, as after loading a dump, or is parsed differently.
        ...(['mem0', 'markdown'].includes(kind) && !record.deleted_at && { updated_at: expect.any(String) }),
      })),
      async exportRecords() {
        const { code, stdout, stderr } = await callCems(['export', '--with-retired'], { env });
        expect(code, stderr).toBe(0);
        return parseExport(stdout);
      },
    };
  }

  test('holds merges, a supersession and a pin, and a store also a reflection and a summary', () => {
    const live = parseExport(history.exported).filter(({ deleted_at }) => !deleted_at);
    const listTexts = (part) => live.map(({ content }) => content).filter((content) => content.includes(part));

    expect(listTexts('kiln')).toHaveLength(1);
    expect(listTexts('printer')).toEqual([expect.stringMatching(/barcodes.*resets/)]);
    expect(listTexts(SUPERSEDED_PAIR[0])).toEqual([expect.stringMatching(/19:00\.\s+Earlier .*17:00/)]);
    expect(live.find(({ content }) => content === PINNED_PAIR[0]).tags).toContain('pinned');
    const expectedTags = kind === 'store' ? ['reflected', 'category-summary'] : [];
    expect(live.flatMap(({ tags }) => tags)).toEqual(expect.arrayContaining(expectedTags));
  });

  test('opens with every live and retired memory, and has each of its runs undone exactly', async () => {
    const { exportRecords, expectedExport, readState, runJsonCommand } = await restoreFixture();

    expect(await exportRecords()).toMatchObject(expectedExport);
    expect(await readState()).toEqual(history.state);

    for (const { command, id, before } of history.runs.toReversed()) {
      expect(await runJsonCommand('undo', id), command).toMatchObject({ skipped: [] });
      expect(await readState(), command).toEqual(before);
    }
  });

  test.runIf(name === 'server')(
    'takes no distilled row for an edit, and undoes its runs around the long texts',
    async () => {
      const { database, readState, runJsonCommand } = await restoreFixture();
      const readLongTexts = () => database.execute('select id, content_detailed from memory_documents order by id');
      // That release did not know the column, and worked on the short texts.
      await database.execute(`
      alter table memory_documents add content_detailed text;
      update memory_documents set content_detailed = 'The long text of ' || id
      where not tags && array['reflected', 'category-summary']::text[]`);
      const longTexts = await readLongTexts();

      await runJsonCommand('forget', '--matching', 'no such text', '--yes');
      expect(await readState()).toEqual(history.state);

      for (const { command, id } of history.runs.toReversed())
        expect(await runJsonCommand('undo', id), command).toMatchObject({ skipped: [] });
      expect(await readState()).toEqual(history.runs[0].before);
      expect(await readLongTexts()).toEqual(longTexts);
    },
  );

  test('keeps its pin and its dismissal through new runs, and can still undo its oldest merge afterwards', async () => {
    const { listMemories, runJsonCommand } = await restoreFixture();

    for (const job of ['consolidation', 'reconcile']) await runJsonCommand('maintenance', '--job', job, '--full-sweep');

    const memories = await listMemories();
    expect(memories.map(({ content }) => content)).toEqual(expect.arrayContaining([PINNED_PAIR[0], ...DISMISSED_PAIR]));
    expect(memories.find(({ content }) => content === PINNED_PAIR[0]).tags).toContain('pinned');
    expect((await runJsonCommand('conflicts')).conflicts).toEqual([]);
    const { conflicts: dismissed } = await runJsonCommand('conflicts', '--status', 'dismissed');
    expect(dismissed.map((each) => [each.doc_a_content, each.doc_b_content].sort())).toEqual([DISMISSED_PAIR]);

    await runJsonCommand('undo', history.runs.find(({ command }) => command.includes('consolidation')).id);
    expect((await listMemories()).filter(({ content }) => /kiln|printer/.test(content))).toHaveLength(4);
  });
});
