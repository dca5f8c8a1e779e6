import { open } from 'node:fs/promises';
import { counted, number } from '../../counted.ts';
import { refuseOnSource } from '../../engine/owners.ts';
import { codeOf, messageOf, UsageError } from '../../errors.ts';
import { checkFile } from '../../transfer/check-file.ts';
import { importMemories } from '../../transfer/import-memories.ts';
import type { Result, Session } from '../execute.ts';
import { hang, wrap } from '../render/layout.ts';
import { safeLine } from '../render/safe-text.ts';
import { withUndoHint } from '../render/undo-hint.ts';

const MOST_NAMED = 20;

interface Options {
  file: string;
  user?: string;
  format?: 'markdown' | 'lines';
  dryRun?: boolean;
  skipInvalid?: boolean;
}

export default async function importFile(options: Options, session: Session): Promise<Result> {
  refuseOnSource(session.settings);
  const { signal, progress, withContext } = session;
  const { file, format, user, dryRun, skipInvalid } = options;
  const watcher = { signal, onProgress: progress.show };
  const remarks: string[] = [];
  const onNote = (note: string) => void remarks.push(note);
  const checked = await checkFile(file === '-' ? process.stdin : await openFile(file), {
    name: file,
    format,
    onNote,
    skipInvalid,
    ...watcher,
  });
  const data = await withContext((context) => importMemories(context, checked, { user, dryRun, ...watcher }), {
    create: true,
    leaveNoTrace: dryRun,
  }).finally(checked.close);

  const dropped = data.dropped
    .slice(0, MOST_NAMED)
    .map(
      ({ where, project, scope, category, agent }) =>
        `${where} (${safeLine([project ?? scope, agent ?? [], category].flat().join(', '))})`,
    );
  const notes: [number, string][] = [
    [
      data.added_beside,
      'of them new texts for a known id, whose memory is protected, merged, edited or deleted, and was left as it is',
    ],
    [data.edited, 'with a new text for a known id, which replaces the old one'],
    [data.exact_copies - data.dropped_by_index, 'dropped as exact copies'],
    [
      data.dropped_by_index,
      `dropped because the store can hold their text only once, and has it for another project, scope, team, agent or protected category: ${dropped.join(', ')}${data.dropped_by_index > MOST_NAMED ? ' and more, which --json lists' : ''}`,
    ],
    [data.already_present - data.outdated, 'already in the store under the same id'],
    [data.outdated, 'left out because the store has a later text under the same id'],
    [data.updated_from_copies, 'in the store given the later date, use, tags or protection of a copy'],
    [data.deleted_earlier, 'left out because they were deleted or merged earlier'],
    [
      data.made_shared,
      'with the scope team or company given the scope shared, which every user can search: this server has no teams',
    ],
    [data.invalid, 'skipped as invalid'],
  ];
  const outlook: [number, string][] = [
    [data.need_full_sweep, 'older than 7 days, which consolidation reaches only with --full-sweep'],
    [data.past_stale_age, 'already past the stale age, which ageing may retire'],
  ];
  return {
    data: { ...data, notes: remarks },
    problems: data.problems.map((problem) => `Skipped ${problem}`),
    text: () =>
      [
        wrap(
          `${dryRun ? 'Would import' : 'Imported'} ${number(data.imported)} of ${counted(data.read, 'memory')} into ${safeLine(data.store)}.`,
        ),
        ...[...notes.filter(([count]) => count > 0), ...outlook].map(([count, note]) =>
          hang('  - ', `${number(count)} ${note}`),
        ),
        ...remarks.map((remark) => hang('  - ', remark)),
        ...(data.run_id
          ? [withUndoHint('What changed in stored memories is journaled.', data.run_id, session.settings)]
          : []),
      ].join('\n'),
  };
}

async function openFile(path: string) {
  const file = await open(path).catch((error) => {
    throw new UsageError(
      `Cannot read ${path}: ${codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error)}. Check the path.`,
    );
  });
  if (!(await file.stat()).isDirectory()) return file.createReadStream();
  await file.close();
  throw new UsageError(`${path} is a folder. Name a file in it.`);
}
