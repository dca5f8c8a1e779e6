// The write-ahead log of an in-place rewrite: a hidden file beside the target, which exists only during the rewrite.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { getDraftPath } from './disk.ts';

export interface Rewrite {
  original: Buffer;
  replacement: Buffer;
}

const logSchema = z.object({ inode: z.string(), original: z.string(), replacement: z.string() });

const getLogPath = (path: string) => join(dirname(path), `.${basename(path).slice(0, 100)}.cems-rewrite`);
const getInode = (path: string) => String(fs.statSync(path, { bigint: true }).ino);

export const hasRewriteLog = (path: string): boolean => fs.existsSync(getLogPath(path));

export const deleteRewriteLog = (path: string): void => fs.rmSync(getLogPath(path), { force: true });

/** Atomically and durably replaces the log of the file at `path`. */
export function writeRewriteLog(path: string, { original, replacement }: Rewrite): void {
  const log: z.infer<typeof logSchema> = {
    inode: getInode(path),
    original: original.toString('base64'),
    replacement: replacement.toString('base64'),
  };
  const draftPath = getDraftPath(path);
  fs.rmSync(draftPath, { force: true });
  fs.writeFileSync(draftPath, JSON.stringify(log), { mode: 0o600, flag: 'wx', flush: true });
  fs.renameSync(draftPath, getLogPath(path));
  const directory = fs.openSync(dirname(path), 'r');
  try {
    fs.fsyncSync(directory);
  } finally {
    fs.closeSync(directory);
  }
}

/** Returns `undefined` if the log is malformed or belongs to another inode, as one copied with its directory does. */
export function readRewriteLog(path: string): Rewrite | undefined {
  const log = parseLog(fs.readFileSync(getLogPath(path), 'utf8'));
  if (log?.inode !== getInode(path)) return undefined;
  return { original: Buffer.from(log.original, 'base64'), replacement: Buffer.from(log.replacement, 'base64') };
}

function parseLog(json: string) {
  try {
    return logSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}
