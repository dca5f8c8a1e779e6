// Files without columns: a Markdown list, or one memory on each line. Neither says when a memory was written or used.
import { counted } from '../counted.ts';
import { UsageError } from '../errors.ts';
import { projectOf } from '../sources/files/entries.ts';
import { Unusable } from '../sources/files/format.ts';
import { markdown } from '../sources/files/markdown.ts';
import type { Entry } from './shapes.ts';

const MOST_CHARACTERS = 20_000_000;

/** Each list item is a memory, and the headings above it are its project, so that "Do" never merges with "Don't". */
export async function* readMarkdown(
  lines: AsyncIterable<string>,
  onNote?: (note: string) => void,
): AsyncGenerator<Entry> {
  let text = '';
  for await (const line of lines) {
    text += line;
    if (text.length > MOST_CHARACTERS) throw new UsageError('A Markdown file may have at most 20 MB. Split it.');
  }
  const blocks = splitOrRefuse(text);
  if (!blocks.some(({ item }) => item))
    throw new UsageError('The file has no list item. Pass --format lines to take each line for a memory.');
  const others = blocks.filter(({ raw, item }) => !item && /^(?!#+ ).*[\p{L}\p{N}]/u.test(raw)).length;
  if (others > 0) onNote?.(`${counted(others, 'line')} left out: prose, code or front matter, and no list item`);
  let line = 1;
  for (const { raw, item } of blocks) {
    if (item)
      yield {
        where: `line ${line}`,
        fields: { content: item.text, source_ref: projectOf(item.context), use_recorded: false },
      };
    line += raw.match(/\r\n?|\n/g)?.length ?? 0;
  }
}

function splitOrRefuse(text: string) {
  try {
    return markdown.split(text);
  } catch (error) {
    throw error instanceof Unusable ? new UsageError(`The file ${error.message}. Mend that, and import again.`) : error;
  }
}

export async function* readPlainLines(lines: AsyncIterable<string>): AsyncGenerator<Entry> {
  let number = 0;
  for await (const line of lines) {
    number++;
    if (line.trim()) yield { where: `line ${number}`, fields: { content: line.trim(), use_recorded: false } };
  }
}
