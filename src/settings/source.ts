import * as z from 'zod';

/** Somebody else's store, which cems maintains in place. `name` is a table, a collection or a path. */
export interface Source {
  kind: 'mem0' | 'langgraph' | 'langchain' | 'table' | 'file';
  name?: string;
}

const FORM = /^(?:(mem0|langgraph|langchain)(?::(.+))?|(table|file):(.+))$/s;

export const sourceSetting = z
  .string()
  .regex(FORM, 'must be mem0, mem0:TABLE, langgraph, langchain:NAME, table:FILE.json or file:PATH')
  .transform((text) => {
    const [kind, name] = FORM.exec(text)!.slice(1).filter(Boolean);
    return { kind, name } as Source;
  });

export const namesPath = ({ kind }: Source): boolean => kind === 'table' || kind === 'file';

/** As `--source` takes it. */
export const spelt = ({ kind, name }: Source): string => (name ? `${kind}:${name}` : kind);

/** Why a source can take no new memory from a job, if so. */
export function whyTakesNoNew({ kind }: Source): string | undefined {
  if (kind === 'langchain' || kind === 'table')
    return 'it writes new memories, and cems cannot know what a new row of that table must hold';
  return kind === 'file' ? 'it writes new memories, and cems adds no item to a file' : undefined;
}
