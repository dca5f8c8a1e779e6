import { hashOf } from '../../rules/memory.ts';
import { checkWritable, readText } from './disk.ts';
import { type Document, type Edit, edited, readDocument, type Slot } from './document.ts';
import { Unusable } from './format.ts';
import { recoverRewrite, rewriteInPlace } from './rewrite-in-place.ts';

/** A file write that is committed in the journal but may not have reached the file. Stored in `cems_files.pending`. */
export interface PendingWrite {
  /** SHA-256 of the text that `text` replaces. */
  digest: string;
  text: string;
  /** The retired items that `text` restores. */
  returning: Edit[];
}

/** Whoever has changed the file since wins. But what the mirror has given up for it to hold again must not be lost. */
export function applyPendingWrite(
  name: string,
  path: string,
  slots: Slot[],
  { digest, text, returning }: PendingWrite,
) {
  const isRecovered = recoverRewrite(path);
  const current = readText(path);
  if (current === text || (isRecovered && current.startsWith(text))) return { made: true };
  if (hashOf(current) === digest && writeText(path, current, text)) return { made: true };
  return { made: false, document: restoreMissingItems(name, path, slots, returning) };
}

const writeText = (path: string, original: string, replacement: string): boolean =>
  checkWritable(path, replacement) && rewriteInPlace(path, original, replacement);

/** Adds the items of `returning` that a concurrently edited file lacks. Returns the resulting document. */
function restoreMissingItems(name: string, path: string, slots: Slot[], returning: Edit[]): Document {
  const now = readText(path);
  const present = new Set(readDocument(name, path, now).parts.map(({ block }) => block?.item?.text));
  const missing = returning.filter((edit) => !present.has(edit.text!));
  const keys = new Set(missing.map(({ key }) => key));
  const theirs = readDocument(
    name,
    path,
    now,
    slots.map((slot) => (keys.has(slot[1]!) ? [null, slot[1]] : slot)),
  );
  const document = missing.length > 0 ? edited(theirs, missing) : theirs;
  if (!document)
    throw new Unusable(
      `has no place for ${missing.map((edit) => JSON.stringify(edit.text)).join(', ')}, which you may add yourself`,
    );
  if (missing.length > 0 && !writeText(path, now, document.text))
    throw new Unusable('is being written continuously by another process');
  return document;
}
