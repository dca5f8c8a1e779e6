import * as fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { number } from '../../counted.ts';
import { codeOf, UsageError } from '../../errors.ts';
import { isExcludedDirectory, isExcludedFile } from './excluded-paths.ts';
import { hasMarkdownName, Unusable } from './format.ts';

const MOST = { bytes: 20_000_000, files: 10_000 };

/**
 * Returns, by name, the real path of the file `root`, or of each Markdown file under the directory `root`. A file with
 * two names is listed once. Backups and sync-conflict copies inside a directory are not listed.
 */
export function listFiles(root: string): Map<string, string> {
  if (!fs.statSync(root).isDirectory()) return new Map([[basename(root), root]]);
  const [files, links] = [[] as string[], [] as string[]];
  for (const folders = [root]; folders.length > 0;) {
    const folder = folders.pop()!;
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() ? isExcludedDirectory(path) : isExcludedFile(path)) continue;
      if (entry.isDirectory()) folders.push(path);
      else if (hasMarkdownName(entry.name) && fs.statSync(path, { throwIfNoEntry: false })?.isFile())
        (entry.isSymbolicLink() ? links : files).push(path);
    }
    if (files.length > MOST.files)
      throw new UsageError(`${root} has more than ${number(MOST.files)} Markdown files. Name a folder inside it.`);
  }
  const names = new Map([...files.sort(), ...links.sort()].reverse().map((path) => [fs.realpathSync(path), path]));
  return new Map([...names].reverse().map(([real, path]) => [relative(root, path), real]));
}

export function readText(path: string): string {
  try {
    const stats = fs.statSync(path);
    if (!stats.isFile()) throw new Unusable('is not a plain file');
    if (stats.size > MOST.bytes) throw new Unusable('is above the limit of 20 MB');
    const text = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(path));
    if (text.includes('\0'))
      throw new Unusable('is not UTF-8 text, or has a NUL character; save it as UTF-8 without one');
    return text;
  } catch (error) {
    if (error instanceof Unusable) throw error;
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new Unusable(`cannot be read (${codeOf(error)})`);
  }
  throw new Unusable('is not UTF-8 text; save it as UTF-8');
}

export const getDraftPath = (path: string): string =>
  join(dirname(path), `.${basename(path).slice(0, 100)}.cems-draft`);

/** A killed process may have left one, with words that have since been erased from the file. */
export function discardDraft(path: string): void {
  const name = getDraftPath(path);
  try {
    if (fs.existsSync(name)) fs.rmSync(name);
  } catch (error) {
    throw new Unusable(`has a leftover ${basename(name)} beside it, which cannot be removed (${codeOf(error)})`);
  }
}

/** Throws `Unusable` unless the file may be rewritten, and its directory accepts a temporary file holding `text`. */
export function checkWritable(path: string, text: string): true {
  const draftPath = getDraftPath(path);
  try {
    const { mode, nlink } = fs.statSync(path);
    // The mode does not stop root, and another hard link may be a snapshot in a backup.
    if (!(mode & 0o222)) throw new Unusable('is read-only');
    if (nlink > 1) throw new Unusable('has another hard link, which writing it would change too');
    fs.accessSync(path, fs.constants.W_OK);
    fs.rmSync(draftPath, { force: true });
    fs.writeFileSync(draftPath, text, { mode: 0o600, flag: 'wx' });
    return true;
  } catch (error) {
    throw error instanceof Unusable ? error : new Unusable(`cannot be written (${codeOf(error)})`);
  } finally {
    discardDraft(path);
  }
}
