import { byId, idsOf } from '../../collections.ts';
import { catchUpOnErasures } from '../../engine/catch-up.ts';
import { Refusal } from '../../errors.ts';
import { joinTexts } from '../../rules/distillation.ts';
import { removeEarlierLines } from '../../rules/earlier.ts';
import { erasesWords } from '../../rules/erasure.ts';
import type { Memory } from '../../rules/memory.ts';
import { isEntityPage, isProtected, whyProtected } from '../../rules/protection.ts';
import { sameWording } from '../../rules/same-wording.ts';
import { shortId } from '../../rules/short-id.ts';
import type { Context, Store } from '../../store/db/store.ts';
import { readErasures } from '../../store/ledger/erasures.ts';
import { listMemories, type OwnedMemory } from '../../store/memories/browse.ts';
import { readMemories } from '../../store/memories/memories.ts';
import { isDestroyedByForget, readFates, readMergedInto } from '../../store/memories/retired.ts';
import { findTombstonedIds } from '../../store/mirror/tombstones.ts';
import { findMemories } from '../find-one.ts';

export type ForgetPlan = Awaited<ReturnType<typeof planForget>>;

export interface ForgetRequest {
  ids: string[];
  /** Taken literally. */
  matching?: string;
  project?: string;
  hard?: boolean;
}

const MAX_MATCH_COUNT = 100_000;
const MERGING_KINDS = new Set(['merge', 'reflect', 'resolve', 'undo']);

export const isLive = ({ retiredAt }: Memory): boolean => retiredAt === null;

export const containsText = (memory: Memory, text: string): boolean => joinTexts(memory).includes(text);

/** Returns the memory's text without the "Earlier" lines that contain `matching`, if it contains `matching` nowhere else. */
export function redactEarlierLines({ content }: Memory, matching: string): string | undefined {
  const redacted = removeEarlierLines(content, matching);
  return redacted === content || redacted.includes(matching) ? undefined : redacted;
}

/**
 * Lists what a request reaches, so that exactly what a person agreed to is forgotten. Pending erasures are followed first:
 * otherwise a rerun after a fault would match a survivor by the words of a source that is already gone.
 */
export async function planForget(context: Context, request: ForgetRequest) {
  const { store } = context;
  const { matching, project, hard } = request;
  const hasPendingErasures = (await readErasures(store, context.userId)).some(erasesWords);
  const notes = await catchUpOnErasures(context);
  if (hasPendingErasures)
    notes.unshift('Completed an earlier erasure: its words were removed from what cems had derived.');
  const found = await findRequestedMemories(context, request);
  const tombstonedIds = await findTombstonedIds(store, idsOf(found));

  function classify(memory: Memory) {
    if (tombstonedIds.has(memory.id)) return 'tombstoned';
    if (isLive(memory) && isProtected(memory)) return 'pinned';
    if (matching === undefined) return 'whole';
    // A page may be the only live copy of many other facts.
    if (isLive(memory) && isEntityPage(memory)) return 'pages';
    return redactEarlierLines(memory, matching) === undefined ? 'whole' : 'lineMatches';
  }
  const { tombstoned = [], pinned = [], pages = [], whole = [], lineMatches = [] } = Object.groupBy(found, classify);
  if (pinned[0] && !matching)
    throw new Refusal(`Memory ${shortId(pinned[0].id)} ${whyProtected(pinned[0])} Nothing was changed.`);

  const memories = await selectOutermost(store, whole, hard);
  return {
    ...{ matching, project, hard, notes, pinned, pages, tombstoned, lineMatches },
    /** The memories that are forgotten whole, unless reverting a source removes the match. */
    wholeMatches: whole,
    /** The same, without those that go together with another. */
    memories,
    /** With `hard`, the retired memories that are destroyed together with `memories`. */
    mergedIn: hard ? await readDestroyedWith(store, memories, matching) : [],
  };
}

async function findRequestedMemories(context: Context, { ids, matching, project, hard }: ForgetRequest) {
  const { store, userId } = context;
  if (matching === undefined) {
    const remainingIds: string[] = [];
    // An earlier attempt may have destroyed a memory and then failed.
    for (const id of ids) if (!(hard && (await isDestroyedByForget(store, id, userId)))) remainingIds.push(id);
    return findMemories(context, remainingIds, hard);
  }
  const filter = { userId, project, matching, includesTombstoned: hard, limit: MAX_MATCH_COUNT + 1 };
  const found: OwnedMemory[] = await listMemories(store, filter);
  if (found.length > MAX_MATCH_COUNT)
    throw new Refusal('More than 100,000 memories match. Narrow it with --user or --project.');
  return found;
}

/** Omits the memories that were merged into another of them, and unless `hard` those that are forgotten already. */
export async function selectOutermost<M extends Memory>(store: Store, memories: M[], hard = false): Promise<M[]> {
  const mergedIds = new Set(await readMergedInto(store, idsOf(memories.filter(isLive))));
  const fates = await readFates(store, idsOf(memories));
  return memories.filter(({ id }) => !mergedIds.has(id) && (hard || fates.get(id)?.retired?.kind !== 'forget'));
}

/** Returns what was merged into `memories`, says something else, and does not match. It is restored, not forgotten. */
export async function findUnmatchedSources(store: Store, memories: Memory[], matching: string): Promise<Memory[]> {
  const survivors = byId(memories.filter(isLive));
  const ids = await readMergedInto(store, [...survivors.keys()]);
  const fates = await readFates(store, ids);
  return [...(await readMemories(store, ids)).values()].filter((source) => {
    const { into, kind = '' } = fates.get(source.id)?.retired ?? {};
    const survivor = survivors.get(into ?? '');
    if (!survivor || !MERGING_KINDS.has(kind)) return false;
    return !containsText(source, matching) && !sameWording(source.content, survivor.content);
  });
}

async function readDestroyedWith(store: Store, memories: Memory[], matching: string | undefined): Promise<Memory[]> {
  const restored = matching === undefined ? [] : await findUnmatchedSources(store, memories, matching);
  const excludedIds = new Set([
    ...idsOf(memories),
    ...idsOf(restored),
    ...(await readMergedInto(store, idsOf(restored))),
  ]);
  const mergedIds = (await readMergedInto(store, idsOf(memories))).filter((id) => !excludedIds.has(id));
  return [...(await readMemories(store, mergedIds)).values()];
}
