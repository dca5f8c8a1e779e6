import { createWriteStream } from 'node:fs';
import { lstat, rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { counted } from '../../counted.ts';
import { CemsError, codeOf, UsageError } from '../../errors.ts';
import type { ExportedMemory } from '../../rules/exported.ts';
import type { Context } from '../../store/db/store.ts';
import { exportMemories } from '../../transfer/export-memories.ts';
import type { GlobalOptions, Result, Session } from '../execute.ts';
import { wrap } from '../render/layout.ts';
import { safeJson, safeLine } from '../render/safe-text.ts';

type Options = { out?: string; user?: string; withRetired?: boolean } & GlobalOptions;

export default async function exportAll(options: Options, { withContext, signal }: Session): Promise<Result> {
  const { out, user, withRetired, json } = options;
  let count = 0;
  async function* lines(context: Context) {
    for await (const page of exportMemories(context, withRetired)) {
      signal.throwIfAborted();
      count += page.length;
      yield page.map((memory) => `${safeJson(memory)}\n`).join('');
    }
  }
  if (out) {
    await withContext((context) => writeWhole(out, lines(context)), { user });
    return { data: { count, out }, text: () => wrap(`Wrote ${counted(count, 'memory')} to ${safeLine(out)}.`) };
  }
  if (!json) {
    await withContext((context) => print(lines(context)), { user });
    return {};
  }
  const memories: ExportedMemory[] = [];
  const collect = async (context: Context) => {
    for await (const page of exportMemories(context, withRetired)) memories.push(...page);
  };
  await withContext(collect, { user });
  return { data: { count: memories.length, memories } };
}

/** At the reader's pace, and no further than it reads. */
async function print(lines: AsyncIterable<string>): Promise<void> {
  for await (const text of lines) if (await new Promise((failed) => process.stdout.write(text, failed))) return;
}

/** An export that fails halfway must not replace last night's. */
async function writeWhole(path: string, lines: AsyncIterable<string>): Promise<void> {
  if ((await lstat(path).catch(() => undefined))?.isFile() === false)
    throw new UsageError(`${path} is not a plain file. Name one, or leave out --out and redirect the output.`);
  const draft = `${path}.${process.pid}.tmp`;
  try {
    await pipeline(lines, createWriteStream(draft, { mode: 0o600, flush: true }));
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    if (!(error as NodeJS.ErrnoException).path && codeOf(error) !== 'ENOSPC') throw error;
    throw new CemsError(
      `Cannot write ${path} (${codeOf(error)}). Check the folder, its permissions and the free space.`,
    );
  }
}
