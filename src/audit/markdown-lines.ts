import { blockParser } from '../sources/files/markdown-parser.ts';
import { splitLines } from '../split-lines.ts';

const FRONT_MATTER =
  /^\s*(?:---[ \t]*\r?\n.*?(?<=\n)(?:---|\.\.\.)|\+\+\+[ \t]*\r?\n.*?(?<=\n)\+\+\+)[ \t]*(?:\r?\n|$)/s;

const KIND_BY_TOKEN_TYPE: Record<string, string> = {
  fence: 'code',
  code_block: 'code',
  html_block: 'HTML',
  table_open: 'tables',
  heading_open: 'headings',
};

/** Returns the kind of each line of a Markdown file, as the reason why it is skipped unless it is a list item. */
export function classifyMarkdownLines(markdown: string): string[] {
  const text = markdown.replace(/^\uFEFF(?=.)/s, '');
  const frontMatter = FRONT_MATTER.exec(text)?.[0] ?? '';
  const bodyStart = splitLines(frontMatter).length;
  const kinds: string[] = splitLines(text).map((line) => (line.trim() ? 'prose' : 'blank lines'));
  kinds.fill('front matter', 0, bodyStart);
  for (const { type, map } of blockParser.parse(text.slice(frontMatter.length), {})) {
    const kind = KIND_BY_TOKEN_TYPE[type];
    if (kind && map) kinds.fill(kind, bodyStart + map[0], bodyStart + map[1]);
  }
  return kinds;
}
