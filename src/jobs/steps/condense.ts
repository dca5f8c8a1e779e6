import { allFinished, unique } from '../../collections.ts';
import { type NoAnswer, type Reply, SECRET } from '../../engine/asker.ts';
import type { Work } from '../../engine/work.ts';
import type { CondensedItem, CondenseTask } from '../../models/tasks/condense-memories.ts';
import { splitByTopic, type Topics, topicsOf } from '../../pairs/topics.ts';
import type { Chosen, Item } from '../../rules/condensed.ts';
import { hashOf, type Memory, type MemoryInfo, projectKeyOf } from '../../rules/memory.ts';
import { type Objection, repairFor } from '../../rules/objection.ts';

export interface Part {
  memories: Memory[];
  reply: Reply<Item[]>;
}

export interface Condenser {
  task: CondenseTask;
  /** Fewer memories than this are not worth a request. */
  fewest: number;
  /** More than this go in several. */
  most: number;
  /** The form in which an item is stored, and so the one that the gates must see. */
  asStored?(text: string): string;
  choose(memories: Memory[], sound: Item[]): Chosen;
}

/** Holds until the memory's text or a model changes. */
export const parkedStamp = (work: Work, { hash }: MemoryInfo) => hashOf(hash + work.modelStamp());

/** Has the model condense a group, in parts by topic where it is too large or fails. No memory is ever clipped. */
export async function condense(work: Work, condenser: Condenser, group: Memory[]): Promise<Part[]> {
  const [{ chat }, obstacle] = [work, work.gates.obstacle()];
  if (obstacle || !chat) return [{ memories: group, reply: obstacle ?? { noModel: 'missing' } }];
  const fits = (memories: Memory[]) => memories.length <= condenser.most && chat.fits(condenser.task, { memories });
  let topics: Promise<Topics> | undefined;

  const inParts = async (memories: Memory[]): Promise<Part[]> => {
    if (memories.length < condenser.fewest) return [];
    const reply = fits(memories) ? await condensePart(work, condenser, memories) : undefined;
    if (reply && (!maySucceedInParts(reply) || memories.length < condenser.fewest * 2)) return [{ memories, reply }];
    // The first to be split is the whole.
    topics ??= work.search.fingerprints(memories).then((prints) => topicsOf(memories, prints));
    // Three parts are not made by halving.
    const parts = Math.max(2, Math.ceil(memories.length / condenser.most));
    const sides = splitByTopic(memories, await topics, Math.floor(parts / 2) / parts);
    return (await allFinished(sides.map(inParts))).flat();
  };

  const tooLarge = { parked: "too large for the model's context" };
  const reasons = await Promise.all(
    group.map(async (memory) => ((await work.isSecret(memory)) ? SECRET : !fits([memory]) && tooLarge)),
  );
  const leftOut = [SECRET, tooLarge].map((reply) => ({
    memories: group.filter((_, index) => reasons[index] === reply),
    reply,
  }));
  // By text where dates tie: a dry run's new memories have other ids than the real run's.
  const ordered = group
    .filter((_, index) => !reasons[index])
    .sort((a, b) => a.saidAt - b.saidAt || (a.hash < b.hash ? -1 : 1));
  return [...(await inParts(ordered)), ...leftOut.filter(({ memories }) => memories.length > 0)];
}

type PartReply = Reply<Item[]> | { parked: string; refused: true };

/** One memory can break a whole reply, and must not block the others. */
const maySucceedInParts = (reply: PartReply): boolean =>
  'failed' in reply ? reply.failed.blame !== 'provider' : 'parked' in reply && !('refused' in reply);

/** An answer that meets an objection or falls short gets one repair, and the better of the two is used. */
async function condensePart(work: Work, condenser: Condenser, memories: Memory[]): Promise<PartReply> {
  const { task, choose, asStored } = condenser;
  async function attempt(repair?: Objection['repair']) {
    const reply = await work.ask(task, { memories, repair });
    const checked = 'answer' in reply ? await throughGates(work, memories, reply.answer, asStored) : reply;
    return 'sound' in checked ? { ...choose(memories, checked.sound), objections: checked.objections } : checked;
  }

  const first = await attempt();
  if (!('gain' in first)) return first;
  const second = first.fallsShort || first.objections.length > 0 ? await attempt(repairFor(first.objections)) : first;
  const best = 'gain' in second && second.gain >= first.gain ? second : first;
  if (best.gain > 0) return { answer: best.items };
  if ('failed' in second || 'noModel' in second) return second;
  const [objection] = best.objections;
  return {
    parked: objection ? `the ${objection.gate} refused the model's items` : "the model's items condensed nothing",
    refused: true,
  };
}

/** The items that are sound and state a source. If one could not be checked, the part waits as a whole. */
async function throughGates(
  work: Work,
  memories: Memory[],
  proposed: CondensedItem[],
  asStored = (text: string) => text,
) {
  // A pruned memory can have the text of a live one.
  const byHash = Map.groupBy(memories, ({ hash }) => hash);
  const items = [...Map.groupBy(proposed, ({ text }) => asStored(text))].flatMap(([text, same]) => {
    const sources = unique([hashOf(text), ...same.flatMap((item) => item.sources)]).flatMap(
      (hash) => byHash.get(hash) ?? [],
    );
    // A text is filed under one project, so it has to hold on that project's memories alone.
    return Array.from(Map.groupBy(sources, projectKeyOf).values(), (own) => ({ text, sources: own }));
  });
  const replies = await allFinished(items.map(({ text, sources }) => work.gates.check(text, sources)));
  const setback = replies.find((reply): reply is NoAnswer => 'failed' in reply || 'noModel' in reply);
  const rulings = replies.map((reply) => ('answer' in reply ? reply.answer : { stated: [] }));
  return (
    setback ?? {
      sound: items
        .map((item, index) => ({ ...item, stated: rulings[index]!.stated }))
        .filter(({ stated }) => stated.length > 0),
      objections: rulings.flatMap((ruling) => ('objection' in ruling && ruling.objection) || []),
    }
  );
}

/** The parts that have an answer. The memories of the rest are counted as left undone. */
export const answersOf = (work: Work, parts: Part[]) =>
  parts.flatMap(({ memories, reply }) => {
    if ('answer' in reply) return { memories, items: reply.answer };
    work.leaveUndone(reply, memories.length);
    return [];
  });
