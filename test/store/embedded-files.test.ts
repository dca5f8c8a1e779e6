import { chmodSync, chownSync, cpSync, existsSync, readdirSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, test, vi } from 'vitest';
import { withStore } from '../../src/engine/open.ts';
import { scratchFolder } from '../support/cli.ts';
import { serverUrl } from '../support/database.ts';
import { openToOthers, pathsIn } from '../support/folders.ts';
import { settingsFrom } from '../support/settings.ts';

const NOBODY = 65534;
const isRoot = process.geteuid() === 0;

const open = (folder, options = {}, use = async () => {}) =>
  withStore(settingsFrom({ CEMS_DATA_DIR: folder }), options, use);

function existingStore() {
  const folder = scratchFolder();
  cpSync(inject('templates').own, folder, { recursive: true });
  return folder;
}

/** Root can read any folder. */
async function withoutRoot(act) {
  if (isRoot) process.seteuid(NOBODY);
  await act().finally(() => isRoot && process.seteuid(0));
}

describe.skipIf(serverUrl)("the embedded store's files", () => {
  test("in a 755 folder only their owner can read them, and the folder's other contents are left alone", async () => {
    const folder = scratchFolder();
    const notes = join(folder, 'notes.txt');
    cpSync(import.meta.filename, notes);
    chmodSync(notes, 0o644);
    chmodSync(folder, 0o755);

    await open(folder, { create: true }, async () => expect(statSync(join(folder, 'pgdata')).mode & 0o077).toBe(0));

    expect(openToOthers(folder)).toEqual([notes]);
    expect(statSync(folder).mode & 0o777).toBe(0o755);
  });

  test('another account is refused before it writes anything', async ({ onTestFinished }) => {
    const folder = existingStore();
    rmSync(join(folder, 'lock'));
    const changeTimes = () => [folder, ...pathsIn(folder)].map((path) => [path, statSync(path).ctimeMs]);
    const before = changeTimes();
    const account = vi.spyOn(process, 'geteuid').mockReturnValue(process.geteuid() + 1);
    onTestFinished(() => account.mockRestore());

    await expect(open(folder, { create: true })).rejects.toThrow(/belongs to another account.*chown/);

    expect(changeTimes()).toEqual(before);
  });

  test.runIf(isRoot)('a file that another account left in the store is named', async () => {
    const folder = existingStore();
    chownSync(join(folder, 'pgdata/global/pg_control'), NOBODY, NOBODY);

    await expect(open(folder)).rejects.toThrow(/pg_control belongs to another account/);
  });

  test.each([{}, { create: true }, { create: true, leaveNoTrace: true }])(
    'an unreadable folder is not taken for an empty one, with %o',
    async (options) => {
      const folder = scratchFolder();
      chmodSync(folder, 0o000);

      await withoutRoot(() => expect(open(folder, options)).rejects.toThrow(/permission denied.*CEMS_DATA_DIR/));

      chmodSync(folder, 0o700);
      expect(readdirSync(folder)).toEqual([]);
    },
  );

  test('a damaged store is not replaced by a new one', async () => {
    const folder = existingStore();
    const version = join(folder, 'pgdata/PG_VERSION');
    rmSync(version);

    await expect(open(folder, { create: true })).rejects.toThrow(/PG_VERSION.*backup/);

    expect(existsSync(version)).toBe(false);
  });

  test('a copy without its empty folders opens', async () => {
    const folder = existingStore();
    const whole = pathsIn(join(folder, 'pgdata')).filter((path) => statSync(path).isDirectory());
    for (const path of whole.toSorted().reverse()) if (readdirSync(path).length === 0) rmdirSync(path);

    await open(folder);

    expect(whole.filter((path) => !existsSync(path))).toEqual([]);
  });
});
