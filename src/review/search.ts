import { idsOf } from '../collections.ts';
import { modelsFor } from '../engine/models.ts';
import { impliedUser } from '../engine/owners.ts';
import { Tally } from '../engine/tally.ts';
import { fillMirror } from '../engine/vectors/fill-mirror.ts';
import { exported } from '../rules/exported.ts';
import { wholeVector } from '../rules/vectors.ts';
import type { Context, Store } from '../store/db/store.ts';
import { type MemoryFilter, markShown, nearestMemories } from '../store/memories/browse.ts';
import { listUsers } from '../store/memories/users.ts';
import { findNearestIncludingWithheld } from './search-withheld.ts';

/** One user's live memories nearest to a text. They count as shown, which keeps them from ageing out. */
export async function search(context: Context, text: string, filter: MemoryFilter, signal?: AbortSignal) {
  const { store } = context;
  const userId = context.userId ?? (await impliedUserId(store));
  if (!userId) return [];
  const models = modelsFor(context, signal);
  const unwatched = { tally: new Tally([]), track: () => () => {}, signal: signal ?? new AbortController().signal };
  const [failure] = store.mirror ? await fillMirror({ ...context, models, ...unwatched }, userId) : [];
  if (failure) throw failure;
  const [embedded] = await models.vectors.embedNow([text]);
  const [vector, liveFilter] = [wholeVector(embedded!.chunks)!, { ...filter, userId, retired: false }];
  const hits = (await models.vectors.require()).withholdsSecrets
    ? await findNearestIncludingWithheld(store, text, vector, liveFilter)
    : await nearestMemories(store, vector, liveFilter);
  await markShown(store, idsOf(hits));
  return hits.map((hit) => ({ score: hit.score, ...exported(hit, hit.user) }));
}

async function impliedUserId(store: Store): Promise<string | undefined> {
  const users = await listUsers(store);
  const implied = impliedUser(users);
  return users.find(({ name }) => name === implied)?.id;
}
