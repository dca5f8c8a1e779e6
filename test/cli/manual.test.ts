import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { SETTING_NAMES } from '../../src/settings/schema.ts';

const read = (file) => readFileSync(file, 'utf8');
const tokensOf = (page) => new MarkdownIt().parse(read(page), {});

const linksIn = (page) =>
  tokensOf(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet('href') ?? [])
    .map(String);

/** As GitHub makes them of headings. */
const anchorsIn = (page) =>
  tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) => content.toLowerCase().replace(/[^\w -]/g, ''))
    .map((heading) => heading.replaceAll(' ', '-'));

function leadsSomewhere(link, from = '.') {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(from), path) : from;
  return existsSync(target) && (!anchor || anchorsIn(target).includes(anchor));
}

test.each(globSync(['*.md', 'docs/*.md']))('every relative link in %s leads somewhere', (page) => {
  const relative = linksIn(page).filter((link) => !URL.canParse(link));

  expect(relative.filter((link) => !leadsSomewhere(link, page))).toEqual([]);
});

test('every page that the code names exists', () => {
  const files = [...globSync('src/**/*.ts'), 'biome.json', '.env.example'];

  const named = files.flatMap((file) => read(file).match(/docs\/[\w-]+\.md(#[\w-]+)?/g) ?? []);

  expect(named).not.toEqual([]);
  expect(named.filter((link) => !leadsSomewhere(link))).toEqual([]);
});

test('.env.example lists every setting', () => {
  expect(
    read('.env.example')
      .match(/(?<=^#)\w+(?==)/gm)
      .sort(),
  ).toEqual(SETTING_NAMES.toSorted());
});
