import MarkdownIt from 'markdown-it';

export const MAX_NESTING = 100;

/** Parses only the block structure of Markdown. */
export const blockParser = new MarkdownIt('commonmark', { maxNesting: MAX_NESTING }).enable('table');
blockParser.core.ruler.enableOnly(['normalize', 'block']);
