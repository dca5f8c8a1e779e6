import { unique } from '../collections.ts';
import { getStoredContent } from './distillation.ts';
import { type Counts, type EmbeddedText, hashOf, type Memory, type MemoryRef, projectKeyOf } from './memory.ts';
import { isProtected, isSessionTag } from './protection.ts';

/** What jobs and people do to a store, as plain data. One function applies and journals all of it. */
export interface Change {
  kind: ChangeKind;
  reason: string;
  score?: number;
  /** One for each memory, holding that memory as it was when the change was planned. */
  steps: Step[];
  conflicts?: ConflictMove[];
  /** Other memories that must still be as they were when it was planned. */
  requires?: Memory[];
  /** The erased memories that it follows, and what is left over from them. */
  erased?: string[];
  /** Purged memories whose facts go with it, since they cannot come back. */
  lost?: string[];
  /** Memories that later runs must not rewrite, or not summarize, while their texts stand. */
  exempts?: { ids: string[]; from: 'rewrite' | 'summary' };
  /** The journal entry that this one takes back. */
  undoes?: { id: string; kind: ChangeKind };
}

/**
 * A word for the journal. A new job takes one of its own, since these have rules attached: `merge`, `conflict`,
 * `supersede`, `summarize`, `amend`, `erase`, the kinds of ageing, and those of `BY_A_PERSON`.
 */
export type ChangeKind = string;

export type Step =
  | { action: 'keep'; memory: Memory }
  | { action: 'restore'; memory: Memory; edit?: Edit }
  | { action: 'create'; memory: Memory; edit: Edit & { text: EmbeddedText } }
  | { action: 'edit'; memory: Memory; edit: Edit }
  | { action: 'retire'; memory: Memory; edit?: Edit; into?: string; home?: string; summarized?: boolean };

/** A step whose new text, if it has one, has no vectors yet. */
export interface Draft {
  action: 'edit' | 'retire' | 'restore';
  memory: Memory;
  content?: string;
  edit?: Edit;
}

/** Tags and counts are differences, so that what the agent added meanwhile is kept. */
export interface Edit {
  text?: EmbeddedText;
  /** Whose words the text may hold. By default, those of the memory itself and of what is retired into it. */
  from?: MemoryRef[];
  category?: string;
  addTags?: string[];
  removeTags?: string[];
  addCounts?: Counts;
  lastShownAt?: number | null;
  createdAt?: number;
  saidAt?: number;
  saidSince?: number | null;
  isDated?: boolean;
  title?: string | null;
  source?: string | null;
  activeAt?: number;
  useRecorded?: boolean;
  /** What a summary's text was joined from. */
  items?: SummaryItem[];
}

export interface SummaryItem {
  /** Earlier releases left it empty while its sources waited to be summarized again. */
  text: string;
  project: string | null;
  /** All that it cites, and whose words it may hold. */
  sources: MemoryRef[];
  /** The ids of those that it states, by both gates. Missing until a line of an earlier release has been checked. */
  stated?: string[];
}

export type ConflictStatus = 'open' | 'resolved' | 'dismissed';

/** The conflict between two memories going from one status to another, where null is no conflict on record. */
export interface ConflictMove {
  a: string;
  b: string;
  from: ConflictStatus | null;
  to: ConflictStatus | null;
}

export const orderedPair = (a: string, b: string) => (a < b ? { a, b } : { a: b, b: a });

export const pairKey = (a: string, b: string): string => (a < b ? `${a} ${b}` : `${b} ${a}`);

export const byPair = <T extends { a: string; b: string }>(items: T[]) =>
  new Map(items.map((item) => [pairKey(item.a, item.b), item]));

export const isAgeing = (kind: ChangeKind): boolean => kind === 'prune' || kind === 'archive';

const BY_A_PERSON = ['add', 'restore', 'resolve', 'pin', 'unpin', 'import', 'undo', 'edit', 'forget', 'redact'];

export const isByAPerson = (kind: ChangeKind): boolean => BY_A_PERSON.includes(kind);

/** Where a retired memory lives on. It goes `into` that now, or has its `home` there because a redo's edit has all of it already. */
export const heirOf = (step: Step): string | undefined =>
  step.action === 'retire' ? (step.into ?? step.home) : undefined;

export const editOf = (step: Step): Edit => ('edit' in step && step.edit) || {};

export const memoryIdsOf = ({ steps }: Change): string[] => steps.map(({ memory }) => memory.id);

/** Every memory that a change depends on, as it was planned. */
export const plannedMemoriesOf = ({ steps, requires = [] }: Change): Memory[] => [
  ...steps.map(({ memory }) => memory),
  ...requires,
];

/** Whether a memory is still what a change was planned on. */
export function isAsPlanned(planned: Memory, now: Memory, kind: ChangeKind): boolean {
  return (
    now.content === planned.content &&
    getStoredContent(now) === getStoredContent(planned) &&
    projectKeyOf(now) === projectKeyOf(planned) &&
    now.category === planned.category &&
    isProtected(now) === isProtected(planned) &&
    (now.retiredAt === null) === (planned.retiredAt === null) &&
    (!isAgeing(kind) || (now.updatedAt === planned.updatedAt && now.lastShownAt === planned.lastShownAt))
  );
}

/** A step's memory after the change. `current` gives each memory as it is now, if not as planned. */
export function afterStep(step: Step, change: Change, current = (each: Step) => each.memory): Memory {
  const memory = { ...current(step), ...(isByAPerson(change.kind) && { renewedAt: Date.now() }) };
  if (step.action === 'retire') return { ...edited(memory, editOf(step)), retiredAt: Date.now() };
  if (step.action === 'restore')
    return { ...edited(memory, editOf(step)), retiredAt: null, renewedAt: Date.now(), updatedAt: Date.now() };
  const sources = change.steps.filter((other) => other.action === 'retire' && other.into === memory.id).map(current);
  // What is out of date passes on no tag, count or title. But whoever needed it needs what replaces it.
  if (change.kind === 'supersede') return { ...edited(memory, editOf(step)), ...jointUse([memory, ...sources]) };
  return sources.reduce(absorb, edited(memory, editOf(step)));
}

export function edited(memory: Memory, edit: Edit): Memory {
  const { text, category, addTags = [], removeTags = [], addCounts, lastShownAt, saidSince, title, source } = edit;
  const retagged = addTags.length + removeTags.length > 0;
  return {
    ...memory,
    ...(text && { content: text.content, shortContent: text.shortContent, hash: hashOf(text.content) }),
    ...(addCounts && plus(memory, addCounts)),
    ...(lastShownAt !== undefined && { lastShownAt }),
    ...(saidSince !== undefined && { saidSince }),
    ...(title !== undefined && { title }),
    ...(source !== undefined && { source }),
    ...(retagged && { tags: unique([...memory.tags, ...addTags]).filter((tag) => !removeTags.includes(tag)) }),
    category: category ?? memory.category,
    createdAt: edit.createdAt ?? memory.createdAt,
    saidAt: edit.saidAt ?? memory.saidAt,
    isDated: edit.isDated ?? memory.isDated,
    activeAt: edit.activeAt ?? memory.activeAt,
    useRecorded: edit.useRecorded ?? memory.useRecorded,
  };
}

function absorb(survivor: Memory, source: Memory): Memory {
  // A CEMS server overwrites the memory that has a session's tag with that one session.
  const isSafe = (tag: string) => !isSessionTag(tag) || (survivor.tags.includes(tag) && source.tags.includes(tag));
  return {
    ...survivor,
    ...plus(survivor, source),
    tags: unique([...survivor.tags, ...source.tags]).filter(isSafe),
    title: survivor.title || source.title || survivor.title,
    source: survivor.source || source.source || survivor.source,
    ...jointUse([survivor, source]),
    ...jointDate([survivor, source]),
  };
}

/** A memory that stands for others is dated at the latest of them. */
export function jointDate(memories: Pick<Memory, 'saidAt' | 'isDated'>[]) {
  const { saidAt, isDated } = memories.reduce((latest, memory) => (memory.saidAt > latest.saidAt ? memory : latest));
  return { createdAt: saidAt, saidAt, isDated };
}

/** A memory that stands for others is as fresh as the freshest of them, and no fresher. */
export function jointUse(memories: Memory[]) {
  const latest = (time: 'lastShownAt' | 'activeAt' | 'renewedAt') =>
    memories.reduce((most, memory) => Math.max(most, memory[time] ?? 0), 0);
  return {
    activeAt: latest('activeAt'),
    lastShownAt: latest('lastShownAt') || null,
    renewedAt: latest('renewedAt') || null,
    useRecorded: memories.every(({ useRecorded }) => useRecorded),
  };
}

const plus = (a: Counts, b: Counts): Counts => ({
  shown: Math.max(0, a.shown + b.shown),
  relevant: Math.max(0, a.relevant + b.relevant),
  noise: Math.max(0, a.noise + b.noise),
  snippetNoise: Math.max(0, (a.snippetNoise ?? 0) + (b.snippetNoise ?? 0)) || undefined,
});
