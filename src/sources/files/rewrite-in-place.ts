// Replaces the content of a file on its own inode, so that a descriptor opened earlier still appends to the file.
//
// An overwrite never changes the file's size, and so cannot collide with an append: the shorter of the two contents is
// padded with whitespace. Only the truncation that removes the padding can, between its `fstat` and its `ftruncate`.
import * as fs from 'node:fs';
import { tryLock } from 'fs-native-extensions';
import { codeOf } from '../../errors.ts';
import { Unusable } from './format.ts';
import { deleteRewriteLog, hasRewriteLog, type Rewrite, readRewriteLog, writeRewriteLog } from './rewrite-log.ts';

const LINE_FEED = 0x0a;
/** After a concurrent append, the file must keep its size for this long before it is truncated. */
const IDLE_INTERVAL_MS = 50;
/** The padding stays in a file that is still growing after this many intervals. */
const MAX_ATTEMPTS = 20;

interface OpenFile {
  path: string;
  descriptor: number;
}

/**
 * Replaces `original` with `replacement`, and keeps what is appended meanwhile. Returns false if the file does not hold
 * `original`, or if another file took its path.
 */
export function rewriteInPlace(path: string, original: string, replacement: string): boolean {
  const rewrite = { original: Buffer.from(original), replacement: Buffer.from(replacement) };
  return withLockedFile(path, (file) => {
    if (!readContent(file).equals(rewrite.original)) return false;
    writeRewriteLog(path, rewrite);
    return completeRewrite(file, rewrite);
  });
}

/** Completes the rewrite that a killed process logged. Returns false if there is none, or the file was edited since. */
export function recoverRewrite(path: string): boolean {
  if (!hasRewriteLog(path)) return false;
  return withLockedFile(path, (file) => {
    const rewrite = readRewriteLog(path);
    if (rewrite) return completeRewrite(file, rewrite);
    deleteRewriteLog(path);
    return false;
  });
}

/** The lock is advisory. It excludes a cems process that maintains the same file through another mirror. */
function withLockedFile(path: string, operation: (file: OpenFile) => boolean): boolean {
  try {
    const descriptor = fs.openSync(path, 'r+');
    try {
      if (!tryLock(descriptor)) throw new Unusable('is locked by another process');
      const isWritten = operation({ path, descriptor });
      return isWritten && fs.fstatSync(descriptor).ino === fs.statSync(path).ino;
    } finally {
      fs.closeSync(descriptor);
    }
  } catch (error) {
    throw codeOf(error) ? new Unusable(`cannot be written (${codeOf(error)})`) : error;
  }
}

/** If this throws, the log stays for `recoverRewrite`. */
function completeRewrite(file: OpenFile, rewrite: Rewrite): boolean {
  const { original, replacement } = rewrite;
  if (replacement.length > original.length && getSize(file) === original.length)
    fs.appendFileSync(file.path, padContent(original, replacement.length).subarray(original.length));
  const isWritten = overwriteContent(file, rewrite);
  if (isWritten && replacement.length < original.length) removePadding(file, rewrite);
  deleteRewriteLog(file.path);
  return isWritten;
}

/** Idempotent. Returns false, without writing, unless each byte is that of `original` or of `replacement`. */
function overwriteContent(file: OpenFile, { original, replacement }: Rewrite): boolean {
  const length = Math.max(original.length, replacement.length);
  const [before, after] = [padContent(original, length), padContent(replacement, length)];
  const current = readContent(file).subarray(0, length);
  if (current.equals(after)) return true;
  const isPartlyWritten = () =>
    current.length === length && current.every((byte, index) => byte === before[index] || byte === after[index]);
  if (!current.equals(before) && !isPartlyWritten()) return false;
  for (let offset = 0; offset < length;)
    offset += fs.writeSync(file.descriptor, after, offset, length - offset, offset);
  fs.fsyncSync(file.descriptor);
  return true;
}

/** Moves appended bytes in front of the padding, and truncates the file once the padding is at its end. */
function removePadding(file: OpenFile, completed: Rewrite): void {
  let [content, paddedLength] = [completed.replacement, completed.original.length];
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (getSize(file) !== paddedLength && !waitForIdleInterval(file)) continue;
    const current = readContent(file);
    if (!current.subarray(0, paddedLength).equals(padContent(content, paddedLength))) return;
    const appended = current.subarray(paddedLength);
    const rewrite = { original: current, replacement: Buffer.concat([content, appended]) };
    // Logged even with nothing to move: after the truncation, the previous log could match a line appended again.
    writeRewriteLog(file.path, rewrite);
    if (!overwriteContent(file, rewrite)) return;
    [content, paddedLength] = [rewrite.replacement, current.length];
    if (appended.length === 0 && getSize(file) === paddedLength) {
      fs.ftruncateSync(file.descriptor, content.length);
      fs.fsyncSync(file.descriptor);
      return;
    }
  }
}

/** Blocks for `IDLE_INTERVAL_MS`. Returns whether the file kept its size. */
function waitForIdleInterval(file: OpenFile): boolean {
  const size = getSize(file);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, IDLE_INTERVAL_MS);
  return getSize(file) === size;
}

/** Pads with spaces, and ends with a line feed if `content` does. Markdown and JSON Lines both ignore such padding. */
function padContent(content: Buffer, length: number): Buffer {
  const padded = Buffer.alloc(length, ' ');
  content.copy(padded);
  if (length > content.length && (content.at(-1) ?? LINE_FEED) === LINE_FEED) padded[length - 1] = LINE_FEED;
  return padded;
}

const getSize = ({ descriptor }: OpenFile): number => fs.fstatSync(descriptor).size;

function readContent(file: OpenFile): Buffer {
  const content = Buffer.alloc(getSize(file));
  return content.subarray(0, fs.readSync(file.descriptor, content, 0, content.length, 0));
}
