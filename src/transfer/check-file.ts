import { randomUUID } from 'node:crypto';
import { open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Progress } from '../engine/request.ts';
import { UsageError } from '../errors.ts';
import { hashOf } from '../rules/memory.ts';
import { hasTeamScope } from './adapt-to-schema.ts';
import { type Hints, readEntries } from './read-entries.ts';
import { decodeText, splitLines } from './read-lines.ts';
import { type ImportRecord, toRecord } from './record.ts';

export type CheckedFile = Awaited<ReturnType<typeof checkFile>>;

interface Options extends Hints {
  skipInvalid?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

const MOST_NAMED = 20;
const MOST_COUNTED = 10_000;
const SPOOL_BLOCK = 1_000_000;

/** Reads a whole file before anything is written. Its good records wait in a temporary file, not in memory. */
export async function checkFile(
  bytes: AsyncIterable<Uint8Array>,
  { skipInvalid, signal, onProgress, ...hints }: Options = {},
) {
  const path = join(tmpdir(), `cems-import-${randomUUID()}`);
  const spool = await open(path, 'wx+', 0o600);
  // Without a name, it is gone however this process ends.
  await unlink(path);
  const summary = {
    valid: 0,
    invalid: 0,
    problems: [] as string[],
    owners: new Set<string>(),
    hasUnowned: false,
    teamScopedCount: 0,
  };
  const textsById = new Map<string, string>();
  const reusesId = ({ id, content }: ImportRecord) => {
    if (!id) return false;
    const text = hashOf(content).slice(0, 12);
    if (!textsById.has(id)) textsById.set(id, text);
    return textsById.get(id) !== text;
  };

  try {
    let block = '';
    for await (const entry of readEntries(bytes, hints)) {
      signal?.throwIfAborted();
      const record = 'problem' in entry ? entry.problem : toRecord(entry.fields);
      if (typeof record === 'string' || reusesId(record)) {
        const problem = typeof record === 'string' ? record : 'an earlier record has the same id and another text';
        if (++summary.invalid <= MOST_NAMED) summary.problems.push(`${entry.where}: ${problem}`);
        if (summary.invalid === MOST_COUNTED && !skipInvalid) break;
        continue;
      }
      summary.valid++;
      if (hasTeamScope(record)) summary.teamScopedCount++;
      if (record.user) summary.owners.add(record.user);
      else summary.hasUnowned = true;
      block += `${JSON.stringify({ where: entry.where, record })}\n`;
      if (block.length < SPOOL_BLOCK) continue;
      await spool.appendFile(block);
      block = '';
      onProgress?.({ task: 'check records', done: summary.valid, total: 0 });
    }
    await spool.appendFile(block);
    if (summary.invalid > 0 && !skipInvalid) {
      if (summary.invalid > MOST_NAMED) summary.problems.push(`and at least ${summary.invalid - MOST_NAMED} more`);
      const advice = 'Nothing was imported. Fix these records, or pass --skip-invalid to take the rest:';
      throw new UsageError([advice, ...summary.problems].join('\n  '));
    }
  } catch (error) {
    await spool.close();
    throw error;
  }

  async function* records(): AsyncGenerator<{ where: string; record: ImportRecord }> {
    for await (const line of splitLines(decodeText(spool.createReadStream({ start: 0, autoClose: false }))))
      yield JSON.parse(line);
  }
  return { ...summary, records, close: () => spool.close() };
}
