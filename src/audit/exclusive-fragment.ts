import { slices, unique } from '../collections.ts';
import { templateOf } from '../rules/families.ts';
import { getRowTexts } from './scanned-texts.ts';
import type { Survey } from './survey.ts';
import type { TemplateGroup } from './template-groups.ts';

const PAGE_SIZE = 500;
const MIN_FRAGMENT_LENGTH = 8;
const MAX_FRAGMENT_LENGTH = 40;

/**
 * Returns a text for `forget --matching` that selects the members of `group` and nothing else of their user, or undefined
 * if there is none. `keys` are those of the user's rows and of all skipped rows, whose user is unknown.
 */
export async function findExclusiveFragment(
  survey: Survey,
  group: TemplateGroup,
  keys: string[],
  signal?: AbortSignal,
) {
  const memberIds = new Set(group.ids);
  let fragments = unique(group.fixedParts.flatMap((part) => part.split(/[\p{C}\u2028\u2029]/u)))
    .map((part) => [...part.trim()].slice(0, MAX_FRAGMENT_LENGTH).join(''))
    .filter(({ length }) => length >= MIN_FRAGMENT_LENGTH);
  let memberTemplate: string | undefined;
  for (const page of slices(keys, PAGE_SIZE)) {
    signal?.throwIfAborted();
    if (fragments.length === 0) break;
    for (const row of await survey.read(page)) {
      if ('memory' in row && memberIds.has(row.memory.id)) {
        memberTemplate ??= templateOf(row.memory.content);
        fragments = fragments.filter((fragment) => row.memory.content.includes(fragment));
      } else {
        const texts = getRowTexts(row);
        fragments = fragments.filter((fragment) => !texts.some((text) => text.includes(fragment)));
      }
    }
  }
  // `forget --matching` also selects retired memories, and takes their words out of what they were merged into.
  for (const fragment of fragments) {
    const retiredTexts = await survey.readRetiredTexts(group.userId, fragment);
    if (retiredTexts.every((text) => templateOf(text) === memberTemplate)) return fragment;
  }
  return undefined;
}
