import { readFileSync, statSync } from 'node:fs';
import type { ScannedFile } from '../adapter.ts';
import { listFiles } from './disk.ts';
import type { Document } from './document.ts';
import { memoryGraph } from './memory-graph.ts';

const MAX_SCANNED_BYTES = 20_000_000;

/** Describes every file under `root`: the parsed `documents`, and those that could not be parsed. */
export function scanFiles(root: string, documents: Document[]): ScannedFile[] {
  const documentsByPath = new Map(documents.map((document) => [document.path, document]));
  return Array.from(listFiles(root).values(), (path) => {
    const document = documentsByPath.get(path);
    if (!document) return scanUnparsedFile(path);
    const { text, format, parts } = document;
    const blocks = parts.flatMap(({ key, block }) => (block ? { raw: block.raw, key: block.item && key } : []));
    return { path, byteCount: Buffer.byteLength(text), text, isJson: format === memoryGraph, blocks };
  });
}

/** A file with merge conflicts or in another encoding has no items, but can still hold a secret. */
function scanUnparsedFile(path: string): ScannedFile {
  const byteCount = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return { path, byteCount, isJson: false, text: byteCount > MAX_SCANNED_BYTES ? undefined : readLeniently(path) };
}

/** Returns undefined if the file cannot be read. The caller has already reported that. */
function readLeniently(path: string): string | undefined {
  try {
    const bytes = readFileSync(path);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
    return new TextDecoder(encoding).decode(bytes);
  } catch {
    return undefined;
  }
}
