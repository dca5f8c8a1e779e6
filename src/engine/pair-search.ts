import { isDeepStrictEqual } from 'node:util';
import { atMost, byId, idsOf, pack, slices, unique } from '../collections.ts';
import { findPairs, type Group } from '../pairs/find-pairs.ts';
import { sketchOf } from '../pairs/sketch.ts';
import { wordingKey } from '../rules/copies.ts';
import { type Memory, type MemoryInfo, oldestFirst, type Pair, projectKeyOf } from '../rules/memory.ts';
import { contentHoldsSecret } from '../rules/secret-labels.ts';
import { vectorOf } from '../rules/vectors.ts';
import { type Fingerprint, readFingerprints, saveFingerprints } from '../store/vectors/fingerprints.ts';
import { PartitionReport } from './partition-report.ts';
import type { Run } from './run.ts';
import { HISTOGRAM_MARGIN } from './tally.ts';
import type { UserMemories } from './user-memories.ts';
import type { UserStore } from './user-store.ts';

type Embedded = { id: string; hash: string; content: string; vector: Float32Array };

type Wider = { below: number; retired: Memory[] };

const READ_PAGE = 500;
const KEPT_FLOATS = 40_000_000;
const COPIES_AT_ONCE = 5000;

/** Finds similar memories of one user, only ever within one audience and project. */
export class PairSearch {
  /** By id and hash, so that a rewritten memory is read again. Null for one without a usable vector. */
  private readonly prints = new Map<string, Fingerprint | null>();
  private readonly vectors = new Map<string, { hash: string; vector: Float32Array }>();
  private hasSearched = false;
  private space: number | undefined;
  readonly partitions: PartitionReport;

  constructor(
    private readonly run: Run,
    private readonly stored: UserStore,
    private readonly memories: UserMemories,
  ) {
    this.partitions = new PartitionReport(run, (listed) => this.fingerprints(listed));
  }

  /** Goes up with every switch of embedding model. */
  readSpace = async () => (this.space ??= await this.stored.readSpace());

  /**
   * Each chosen memory with its five nearest among the others, from a cosine up. Closest pairs first. With `wider`, they
   * are the nearest that are below its cosine, or among its retired memories.
   */
  async pairs(chosen: MemoryInfo[], among: MemoryInfo[], threshold: number, wider?: Wider): Promise<Pair[]> {
    const retired = byId(wider?.retired ?? []);
    const { request, tally, signal, track } = this.run;
    const charted = request.dryRun && !this.hasSearched && !wider;
    this.hasSearched = true;
    const [groups, tick] = [
      await this.groups(chosen, [...among, ...retired.values()]),
      track('find pairs', chosen.length),
    ];
    const found = await findPairs(groups, {
      threshold,
      floor: charted ? threshold - HISTOGRAM_MARGIN : threshold,
      below: wider && { cosine: wider.below, except: new Set(retired.keys()) },
      signal,
      readVectors: (ids) => this.vectorsOf(ids),
      onNearest(score) {
        if (charted) tally.chart(score);
        tick(1);
      },
    });
    const memories = await this.read(unique(found.flatMap(({ ids }) => ids)));
    return found
      .flatMap(({ ids, score }) => {
        const [a, b] = ids.flatMap((id) => memories.get(id) ?? retired.get(id) ?? []).sort(oldestFirst);
        return a && b ? { a, b, score } : [];
      })
      .sort((x, y) => y.score - x.score || oldestFirst(x.a, y.a) || oldestFirst(x.b, y.b));
  }

  /** Sets of memories that may be copies of a chosen one, oldest first, some at a time. It takes no search. */
  async *copies(chosen: MemoryInfo[], among: MemoryInfo[]) {
    const sets = (await this.groups(chosen, among)).flatMap((group) => {
      const wordings = new Set(group.chosen.map(({ wording }) => wording));
      const alike = [...group.chosen, ...group.others.filter(({ wording }) => wordings.has(wording))];
      return [...Map.groupBy(alike, ({ wording }) => wording).values()].filter(({ length }) => length > 1);
    });
    for (const page of pack(sets, ({ length }) => length, COPIES_AT_ONCE)) {
      const ids = idsOf(page.flat());
      const [memories, vectors] = [await this.read(ids), await this.vectorsOf(ids)];
      const members = page.map((set) =>
        set
          .flatMap(({ id }) => (vectors.has(id) && memories.get(id)) || [])
          .sort(oldestFirst)
          .map((memory) => ({ memory, vector: vectors.get(memory.id)! })),
      );
      yield await Promise.all(members.map(alignSecretVectors));
    }
  }

  /** Of those that have a usable vector. A stored fingerprint saves reading it, except for the ids in `afresh`. */
  async fingerprints(memories: MemoryInfo[], afresh = new Set<string>()): Promise<Map<string, Fingerprint>> {
    const unknown = memories.filter(({ id, hash }) => !this.prints.has(id + hash));
    if (unknown.length > 0) await this.load(unknown, afresh);
    return byId(memories.flatMap(({ id, hash }) => this.prints.get(id + hash) ?? []));
  }

  private async load(memories: MemoryInfo[], afresh: Set<string>): Promise<void> {
    const { store, track } = this.run;
    const space = await this.readSpace();
    const kept = byId(await readFingerprints(store, idsOf(memories), space));
    for (const { id, hash } of memories)
      this.prints.set(id + hash, kept.get(id)?.hash === hash && !afresh.has(id) ? kept.get(id)! : null);
    const unread = memories.filter(({ id, hash }) => !this.prints.get(id + hash));
    // Questions will follow, and the client can load once the database is at work.
    if (unread.length > READ_PAGE) setTimeout(() => this.run.models.chat?.requests.connect().catch(() => {}), 2);
    const tick = track('read vectors', unread.length);
    await this.readVectors(idsOf(unread), async (page) => {
      const prints = page.map(fingerprintOf);
      for (const print of prints) this.prints.set(print.id + print.hash, print);
      const changed = prints.filter((print) => !isDeepStrictEqual(print, kept.get(print.id)));
      await saveFingerprints(store, changed, space);
      tick(page.length);
    });
  }

  private async groups(chosen: MemoryInfo[], among: MemoryInfo[]): Promise<Group<Fingerprint>[]> {
    const [ids, projects] = [new Set(idsOf(chosen)), Map.groupBy(among, projectKeyOf)];
    const groups = unique(chosen.map(projectKeyOf)).map((key) => projects.get(key) ?? []);
    const prints = await this.fingerprints(groups.flat(), ids);
    return groups.map((group) => {
      const members = group.flatMap(({ id }) => prints.get(id) ?? []);
      return { chosen: members.filter(({ id }) => ids.has(id)), others: members.filter(({ id }) => !ids.has(id)) };
    });
  }

  private async read(ids: string[]): Promise<Map<string, Memory>> {
    return byId(await this.memories.read(ids.flatMap((id) => this.memories.get(id) ?? [])));
  }

  private async vectorsOf(ids: string[]): Promise<Map<string, Float32Array>> {
    const found = new Map<string, Float32Array>();
    for (const id of ids) {
      const kept = this.vectors.get(id);
      if (kept && kept.hash === this.memories.get(id)?.hash) found.set(id, kept.vector);
    }
    const missing = ids.filter((id) => !found.has(id));
    await this.readVectors(missing, (page) => page.map(({ id, vector }) => found.set(id, vector)));
    return found;
  }

  private readVectors(ids: string[], use: (page: Embedded[]) => unknown) {
    return atMost(2, [...slices(ids, READ_PAGE)], async (page) => {
      this.run.signal.throwIfAborted();
      const read = (await this.stored.readWithChunks(page)).flatMap(({ id, hash, content, chunks }) => {
        const vector = vectorOf(content, chunks);
        if (vector && this.vectors.size * vector.length < KEPT_FLOATS) this.vectors.set(id, { hash, vector });
        return vector ? { id, hash, content, vector } : [];
      });
      await use(read);
    });
  }
}

/** One copy of a secret may have a provider's vector and another a lexical one, so their cosine means nothing. */
async function alignSecretVectors(copies: { memory: Memory; vector: Float32Array }[]) {
  const [first] = copies;
  if (!first || !(await contentHoldsSecret(first.memory.content, first.memory.project))) return copies;
  return copies.map(({ memory }) => ({ memory, vector: first.vector }));
}

const fingerprintOf = ({ id, hash, content, vector }: Embedded): Fingerprint => ({
  id,
  hash,
  wording: wordingKey({ content }),
  sketch: sketchOf(vector),
});
