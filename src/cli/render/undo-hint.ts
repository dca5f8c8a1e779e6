import { counted, number } from '../../counted.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Settings } from '../../settings/load-settings.ts';
import { commandLine } from './command-line.ts';
import { wrap } from './layout.ts';

export const withUndoHint = (done: string, runId: string | null, settings: Settings): string =>
  wrap(runId ? `${done} To take it back: ${commandLine(`undo ${shortId(runId)}`, settings)}` : done);

interface Changed {
  run_id: string | null;
  changed: string[];
  unchanged: number;
}

export function renderChanged(
  verb: string,
  state: string,
  { run_id, changed, unchanged }: Changed,
  settings: Settings,
): string {
  const already = unchanged > 0 ? `; ${number(unchanged)} already ${state}` : '';
  return withUndoHint(`${verb} ${counted(changed.length, 'memory')}${already}.`, run_id, settings);
}
