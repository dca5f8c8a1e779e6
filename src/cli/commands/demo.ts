import { createScratchStore } from '../../demo/scratch-store.ts';
import type { Report } from '../../engine/report.ts';
import { shortId } from '../../rules/short-id.ts';
import { loadSettings } from '../../settings/load-settings.ts';
import { type Result, type Session, startSession } from '../execute.ts';
import { blocks, paint } from '../render/layout.ts';
import importFile from './import.ts';
import maintenance from './maintenance.ts';
import status from './status.ts';

const SWEEP = 'maintenance --job consolidation --full-sweep';

export default async function demo(_: object, { settings: { file: configFile }, progress }: Session): Promise<Result> {
  const program = [...process.argv.slice(0, 2), ...(configFile ? ['--config', configFile] : [])];
  const { folder, file, env, command } = createScratchStore(program);
  const session = startSession(loadSettings({ env: { ...process.env, ...env }, configFile }), progress);
  const imported = await importFile({ file }, session);
  const swept = await maintenance({ job: 'consolidation', fullSweep: true, verbose: true }, session);
  const state = await status({}, session);
  const runId = shortId((swept.data as Report).run_id);

  // A hint such as "cems undo" would reach the user's own store.
  const step = (line: string, { text }: Result) =>
    `${paint.bold(`$ ${command} ${line}`)}\n${text?.().replace(/\bcems(?=\s+(undo|review|maintenance|import|runs)\b)/g, () => command)}`;
  const suggest = (purpose: string, line: string) => `  ${paint.dim(`# ${purpose}`)}\n  ${line}`;
  const text = () =>
    blocks(
      `This demo fills a scratch store with invented memories of a coding agent. Delete ${folder} when you are done.`,
      step(`import ${file}`, imported),
      step(`${SWEEP} --verbose`, swept),
      step('status', state),
      paint.bold(`What to try next (${command} is cems on the scratch store)`),
      suggest('See how similar the remaining memories are, and change nothing', `${command} ${SWEEP} --dry-run`),
      suggest('Decide on contradictions and similar pairs yourself', `${command} review`),
      suggest('Take the run back', `${command} undo ${runId}`),
      suggest('In a clone of the repository: watch every job, against a simulated model', 'npm run tour'),
      !session.settings.chat &&
        'To have a chat model judge the waiting pairs, set OPENAI_API_KEY, OPENROUTER_API_KEY or OPENAI_BASE_URL\n(docs/choose-models.md) and run the demo again.',
    );
  return {
    ...swept,
    text,
    data: { folder, command, import: imported.data, maintenance: swept.data, status: state.data },
  };
}
