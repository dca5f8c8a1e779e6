import { fixedParts, templateOf } from '../rules/families.ts';
import { hashOf } from '../rules/memory.ts';
import type { Seen } from './survey.ts';

const MIN_GROUP_SIZE = 10;
const MAX_LISTED_GROUPS = 20;
const MAX_EXAMPLE_LENGTH = 200;

/** Memories of one user that differ only in numbers, ids and dates. */
export interface TemplateGroup {
  userId: string;
  ids: string[];
  example: string;
  /** The parts of `example` that every member has, longest first. */
  fixedParts: string[];
}

export class TemplateGroupCollector {
  private readonly groups = new Map<string, { userId: string; ids: string[]; example?: string }>();

  add({ memory: { id, userId, content } }: Seen): void {
    const template = templateOf(content);
    if (!template) return;
    const group = this.groups.getOrInsert(hashOf(userId + template).slice(0, 16), { userId, ids: [] });
    if (group.ids.push(id) === MIN_GROUP_SIZE)
      group.example = [...content.slice(0, 2 * MAX_EXAMPLE_LENGTH)].slice(0, MAX_EXAMPLE_LENGTH).join('');
  }

  /** Largest first. */
  getGroups(): TemplateGroup[] {
    return [...this.groups.values()]
      .flatMap(({ userId, ids, example }) => (example ? { userId, ids: ids.toSorted(), example } : []))
      .sort((a, b) => b.ids.length - a.ids.length)
      .slice(0, MAX_LISTED_GROUPS)
      .map((group) => ({ ...group, fixedParts: fixedParts(group.example).sort((a, b) => b.length - a.length) }));
  }
}
