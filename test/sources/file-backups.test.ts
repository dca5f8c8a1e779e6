import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { markdownFile } from './file-site.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY } from './texts.ts';

const ONCE = `- ${COPY}\n`;
const TWICE = ONCE + ONCE;

const BACKUPS = [
  ...['.stversions', '.trash', '.Trash-1000/files', '.backup', '.backups', '_backup', '.history', '.snapshots']
    .concat('.dropbox.cache', '.sync/Archive', '.obsidian', '.claude/backups', 'backup-2026-01-05', 'logseq/bak')
    .concat('docs.bak', 'docs-old', '#recycle', '$RECYCLE.BIN', 'docs (conflicted copy 2026-01-05)')
    .map((directory) => `${directory}/notes.md`),
  'notes.sync-conflict-20260105-101500-ABCDEFG.md',
  "notes (Ada's conflicted copy 2026-01-05).md",
  'notes (conflicted copy 2026-01-05 101500).md',
  'notes (Conflicted copy laptop 202601051015).md',
  'notes (In Konflikt stehende Kopie von Ada 2026-01-05).md',
  'notes_conflict-20260105-101500.md',
  'notes.bak.md',
  'notes.backup-20260105.md',
  'notes_backup.md',
  'notes~20260105-101500.md',
  'notes_LOCAL_1234.md',
  'notes - Copy.md',
  'notes copy 2.md',
  'notes (1).md',
  '.#notes.md',
  'notes.md~',
];

const MEMORY_FILES = [
  ...['.claude', '.cursor/rules', '.github', '.serena/memories', '.windsurf/rules', '.clinerules', '.kiro/steering']
    .concat('docs', 'backup-procedures', 'async')
    .map((directory) => `${directory}/notes.md`),
  'notes.md',
  'database-backup.md',
  'conflict-resolution.md',
  'merge (conflict handling).md',
  'marketing copy.md',
];

describeSites('backups in a directory', [markdownFile], (site) => {
  function writeFiles(names) {
    for (const path of names.map((name) => join(site.directory, name))) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, TWICE);
    }
  }
  const readFile = (name) => readFileSync(join(site.directory, name), 'utf8');

  test("are neither read nor changed, while agents' hidden directories are maintained", async () => {
    const names = [...BACKUPS, ...MEMORY_FILES];
    writeFiles(names);

    await site.json([...SWEEP, '--source', 'file:.']);

    expect(names.filter((name) => readFile(name) === TWICE)).toEqual(BACKUPS);
    expect((await site.json(['list', '--source', 'file:.'])).count).toBe(MEMORY_FILES.length);
  });

  test.each([
    ['.backup', '.backup/notes.md'],
    ['notes.bak.md', 'notes.bak.md'],
  ])('are maintained if the source is %s itself', async (source, name) => {
    writeFiles([name]);

    await site.json([...SWEEP, '--source', `file:${source}`]);

    expect(readFile(name)).toBe(ONCE);
  });

  test('keep the undo of a change made before they were excluded, and take no new change', async () => {
    writeFiles(['notes-old.md']);
    const { run_id } = await site.json([...SWEEP, '--source', 'file:.']);
    writeFiles(['notes.md']);
    writeFileSync(join(site.directory, 'notes-old.md'), TWICE, { flag: 'a' });

    await site.json([...SWEEP, '--source', 'file:.']);
    expect(readFile('notes-old.md')).toBe(ONCE + TWICE);

    await site.json(['undo', run_id, '--source', 'file:.']);
    expect(readFile('notes-old.md')).toBe(TWICE + TWICE);
  });
});
