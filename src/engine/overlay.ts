import { byId, idsOf, unique } from '../collections.ts';
import {
  byPair,
  type Change,
  editOf,
  isAgeing,
  pairKey,
  plannedMemoriesOf,
  type SummaryItem,
} from '../rules/change.ts';
import type { Conflict, ExplainedMove } from '../rules/conflict-moves.ts';
import { type Effect, effectOf, type Outcome } from '../rules/effect.ts';
import { type Fate, followFates } from '../rules/fate.ts';
import { type Chunk, type Memory, type MemoryInfo, type MemoryRef, uniqueTextKey } from '../rules/memory.ts';
import { citedBy } from '../rules/summary.ts';
import type { UserStore } from './user-store.ts';

/** What a dry run has planned for one user so far. */
export const noPlan = () => ({
  changed: new Map<string, Memory>(),
  written: new Map<string, { chunks: Chunk[]; origins: MemoryRef[] }>(),
  items: new Map<string, SummaryItem[]>(),
  fates: new Map<string, Fate>(),
  exempt: [] as NonNullable<Change['exempts']>[],
  moved: new Map<string, ExplainedMove>(),
  orphansClosed: false,
});
export type Plan = ReturnType<typeof noPlan>;

/** A dry run's view of a user's data. Changes land in the plan and not in the store, and every read sees them. */
export function overlay(stored: UserStore, plan: Plan): UserStore {
  const { changed, written, fates, moved } = plan;
  const live = new Map<string, MemoryInfo>();
  let byProject = false;
  const textKey = (memory: MemoryInfo) => uniqueTextKey(memory, byProject);
  let liveTexts = new Set<string>();

  const isUniqueByProject = async () => (byProject = await stored.isUniqueByProject());
  const unwritten = (ids: string[]) => ids.filter((id) => !written.has(id));
  const rootsOf = (memory: MemoryRef) => written.get(memory.id)?.origins ?? memory;
  const originsOf = (memories: MemoryRef[]) => [...byId(memories.flatMap(rootsOf)).values()];

  async function readMemories(ids: string[]) {
    const rest = await stored.readMemories(ids.filter((id) => !changed.has(id)));
    return byId(ids.flatMap((id) => changed.get(id) ?? rest.get(id) ?? []));
  }

  async function readConflicts(ids: string[]) {
    const wanted = new Set(ids);
    const planned = [...moved.values()]
      .filter(({ a, b }) => wanted.has(a) || wanted.has(b))
      .flatMap(({ to, ...move }) => (to ? { ...move, status: to } : []));
    const others = (await stored.readConflicts(ids)).filter(({ a, b }) => !moved.has(pairKey(a, b)));
    const isOrphan = ({ a, b, status }: Conflict) =>
      plan.orphansClosed && status === 'open' && !(live.has(a) && live.has(b));
    return [...others, ...planned].map((each): Conflict => (isOrphan(each) ? { ...each, status: 'resolved' } : each));
  }

  /** The texts that a change gives up, and those that it takes. */
  function textsOf({ steps }: Effect) {
    const altered = steps.filter(({ step }) => step.action !== 'keep');
    const freed = new Set(altered.flatMap(({ before }) => (live.has(before.id) ? textKey(before) : [])));
    return { altered, freed, taken: altered.flatMap(({ after }) => (after.retiredAt === null ? textKey(after) : [])) };
  }

  function collides(effect: Effect): boolean {
    const { freed, taken } = textsOf(effect);
    return !stored.isMirror && taken.some((key) => liveTexts.has(key) && !freed.has(key));
  }

  function record(effect: Effect): Outcome {
    const [{ change, steps, moves }, { altered, freed, taken }] = [effect, textsOf(effect)];
    for (const key of freed) liveTexts.delete(key);
    for (const key of taken) liveTexts.add(key);

    const origins = originsOf(steps.flatMap(({ step, before }) => (step.action === 'create' ? [] : before)));
    for (const { step, after } of altered) {
      const { text, items } = editOf(step);
      changed.set(after.id, after);
      if (after.retiredAt === null) live.set(after.id, after);
      else live.delete(after.id);
      if (text) written.set(after.id, { chunks: text.chunks, origins });
      if (items) plan.items.set(after.id, items);
    }
    followFates(fates, effect);
    if (change.exempts) plan.exempt.push(change.exempts);
    for (const move of moves) moved.set(pairKey(move.a, move.b), move);
    return 'applied';
  }

  return {
    ...stored,
    readMemories,
    readConflicts,
    originsOf,
    isUniqueByProject,
    save: async () => {},
    recordErasures: async () => {},
    findOutdated: (ids) => stored.findOutdated(unwritten(ids)),

    async listLive() {
      const all = byId([...(await stored.listLive()), ...changed.values()]);
      live.clear();
      for (const memory of all.values()) if (!changed.get(memory.id)?.retiredAt) live.set(memory.id, memory);
      await isUniqueByProject();
      liveTexts = new Set(Array.from(live.values(), textKey));
      return [...live.values()].sort((a, b) => a.createdAt - b.createdAt);
    },

    async readOpenConflicts() {
      const sides = [...(await stored.readOpenConflicts()), ...moved.values()].map(({ a }) => a);
      return (await readConflicts(sides)).filter(({ status }) => status === 'open');
    },

    readWithChunks: async (ids) => [
      ...(await stored.readWithChunks(unwritten(ids))),
      ...ids.flatMap((id) => (written.has(id) ? { ...changed.get(id)!, chunks: written.get(id)!.chunks } : [])),
    ],

    async readSummaries(about) {
      const kept = (await stored.readSummaries(about)).map(({ memory, items }) => ({ id: memory.id, memory, items }));
      const planned = [...plan.items]
        .filter(([id, items]) => !about || [id, ...citedBy(items)].some((each) => about.includes(each)))
        .map(([id, items]) => ({ id, memory: changed.get(id)!, items }));
      return [...byId([...kept, ...planned]).values()]
        .map(({ id, memory, items }) => ({ memory: changed.get(id) ?? memory, items: plan.items.get(id) ?? items }))
        .sort(({ memory: a }, { memory: b }) => a.createdAt - b.createdAt || (a.hash < b.hash ? -1 : 1));
    },

    readSummarized: async () => [
      ...(await stored.readSummarized()),
      ...[...plan.items].flatMap(([id, items]) => [id, ...citedBy(items)]),
    ],

    readFates: async (ids) =>
      byId([...(await stored.readFates(ids)).values(), ...ids.flatMap((id) => fates.get(id) ?? [])]),

    async findTwins(memories) {
      const twins = await stored.findTwins(memories);
      const planned = new Map(
        [...changed.values()].filter(({ retiredAt }) => !retiredAt).map((each) => [textKey(each), each.id]),
      );
      return memories.map(
        (memory, index) => planned.get(textKey(memory)) ?? (changed.has(twins[index] ?? '') ? null : twins[index]!),
      );
    },

    async readExemptions() {
      const exempt = await stored.readExemptions();
      for (const { ids, from } of plan.exempt) for (const id of ids) exempt[from].add(id);
      return exempt;
    },

    async readHistory() {
      const history = await stored.readHistory();
      const agedOut = [...fates.values()].filter(({ retired }) => retired && isAgeing(retired.kind));
      history.agedOut += agedOut.length;
      history.agedOutUnstated += agedOut.filter(({ retired }) => !retired?.summarized).length;
      return history;
    },

    async apply(changes, whole) {
      const ids = unique(idsOf(changes.flatMap(plannedMemoriesOf)));
      const [current, conflicts] = [await readMemories(ids), byPair(await readConflicts(ids))];
      const effects = changes.map((change) => effectOf(change, current, conflicts));
      const fails = whole && effects.some((effect) => !effect || collides(effect));
      return effects.map((effect) => (!effect ? 'raced' : fails || collides(effect) ? 'collided' : record(effect)));
    },

    async updateReview(lookedAt, waiting) {
      plan.orphansClosed = true;
      const replaced = new Set(lookedAt.map(({ a, b }) => pairKey(a.id, b.id)));
      const stays = ({ a, b }: { a: string; b: string }) =>
        !replaced.has(pairKey(a, b)) && [a, b].every((id) => live.has(id) && !written.has(id));
      const pairs = [...(await stored.readWaitingPairs()).filter(stays), ...waiting];
      const parked = pairs.filter(({ parkedBecause }) => parkedBecause).length;
      return { waiting: pairs.length - parked, parked };
    },
  };
}
