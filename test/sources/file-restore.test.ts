import { expect, test } from 'vitest';
import { edited, readDocument, slotsOf } from '../../src/sources/files/document.ts';

const parseFile = (text, slots?) => readDocument('a.md', 'a.md', text, slots);

/** Retires the last item into the first, as releases did that identified a section by its title. */
function mergeLastIntoFirst(text) {
  const document = parseFile(text);
  const items = document.parts.filter(({ block }) => block?.item);
  const { key, block } = items.at(-1);
  const merged = edited(document, [{ key, text: null }]);
  return { merged, restoreEdit: { key, text: block.item.text, earlier: block, heir: items[0].key } };
}

test.each([
  '## Incident\n### Fix\n- Restarted nginx\n\n## Incident\n### Fix\n- Restarted nginx\n',
  'Coast\n- Passport\n- Hat\n§\nHills\n- Boots\n- Passport\n',
])('an item that was merged across sections returns to its own in %j', (text) => {
  const { merged, restoreEdit } = mergeLastIntoFirst(text);

  expect(edited(parseFile(merged.text, slotsOf(merged)), [restoreEdit]).text).toBe(text);
});

test('an item returns behind the replacement of the block that preceded it', () => {
  const { merged, restoreEdit } = mergeLastIntoFirst('- Passport\n- Hat\n- Passport\n');

  const document = parseFile('- Passport\n- Cap\n- Scarf\n', slotsOf(merged));

  expect(edited(document, [restoreEdit]).text).toBe('- Passport\n- Cap\n- Scarf\n- Passport\n');
});
