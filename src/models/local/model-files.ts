import { createHash } from 'node:crypto';
import { channel } from 'node:diagnostics_channel';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, EXIT, messageOf } from '../../errors.ts';
import { Halt } from '../failures.ts';
import { BAD_CERTIFICATE, fetchFor, isBadCertificate } from '../transport.ts';

export interface ModelFile {
  /** Below the hub's address. */
  url: string;
  bytes: number;
  sha256: string;
}

const TIMEOUT_SECONDS = 300;
const progress = channel('cems:progress');
const isIntact = (bytes: Uint8Array, { sha256 }: ModelFile) =>
  createHash('sha256').update(bytes).digest('hex') === sha256;

/** A file from the folder, where it is downloaded first if need be. Only the very bytes that were pinned are used. */
export async function modelFile(
  file: ModelFile,
  folder: string,
  hub: string,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const path = join(folder, basename(file.url));
  // A clone of the model's repository has its weights in a folder of their own.
  for (const kept of [path, join(folder, 'onnx', basename(file.url))]) {
    const bytes = await readFile(kept).catch(() => undefined);
    if (bytes && isIntact(bytes, file)) return bytes;
    if (bytes)
      throw new Halt(
        `${kept} does not have the checksum ${file.sha256}. Delete it, and cems downloads it again.`,
        EXIT.usage,
      );
  }
  const url = `${hub.replace(/\/+$/, '')}/${file.url}`;
  const shown = Object.assign(new URL(url), { username: '', password: '' }).href;
  const fail = (why: string) => {
    signal?.throwIfAborted();
    return new Halt(
      `The local embedder needs ${shown}, but ${why} Or put that file in ${folder}, which CEMS_MODEL_DIR names.`,
      EXIT.failed,
    );
  };
  const bytes = await download(url, file, signal).catch((error) => {
    if (isBadCertificate(error)) throw fail(`its host ${BAD_CERTIFICATE}`);
    throw fail(
      `the download failed (${codeOf(error.cause) || messageOf(error).replaceAll(url, shown)}). Check the network and HF_ENDPOINT.`,
    );
  });
  if (!isIntact(bytes, file)) throw fail('what came has another checksum. Check HF_ENDPOINT.');
  await keep(path, bytes).catch((error) => {
    throw fail(`it cannot be saved (${codeOf(error)}). Check the folder's permissions.`);
  });
  return bytes;
}

async function download(url: string, file: ModelFile, signal?: AbortSignal): Promise<Uint8Array> {
  const fetch = await fetchFor(url, TIMEOUT_SECONDS);
  const reply = await fetch(url, { signal });
  if (!reply.ok || !reply.body) throw new Error(`HTTP ${reply.status}`);
  const chunks: Uint8Array[] = [];
  let done = 0;
  for await (const chunk of reply.body) {
    chunks.push(chunk);
    done += chunk.length;
    if (done > file.bytes) break;
    progress.publish({
      task: `download ${basename(file.url)} (kB)`,
      done: Math.round(done / 1000),
      total: Math.round(file.bytes / 1000),
    });
  }
  return Buffer.concat(chunks);
}

async function keep(path: string, bytes: Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}.tmp`, bytes, { flush: true });
  await rename(`${path}.${process.pid}.tmp`, path);
}
