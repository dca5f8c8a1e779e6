import { refuseOnSource } from '../../engine/owners.ts';
import { shortId } from '../../rules/short-id.ts';
import { add } from '../../transfer/add.ts';
import type { Result, Session } from '../execute.ts';
import { withUndoHint } from '../render/undo-hint.ts';

interface Options {
  text: string;
  user?: string;
  category?: string;
  project?: string;
  tags?: string;
}

export default async function addOne(options: Options, { withContext, signal, settings }: Session): Promise<Result> {
  refuseOnSource(settings);
  const { text, user, category, project, tags } = options;
  const fields = { content: text, user, category, source_ref: project, tags };
  const data = await withContext((context) => add(context, fields, signal), { create: true });
  return { data, text: () => withUndoHint(`Added ${shortId(data.memory.id)}.`, data.run_id, settings) };
}
