// An application cannot delete a row that cems has taken out of its table, so the saved copy expires.
import { sql } from 'kysely';
import { idsOf, unique } from '../../collections.ts';
import { isByAPerson } from '../../rules/change.ts';
import { currentOf, earlierOf } from '../../rules/earlier.ts';
import { sameWording } from '../../rules/same-wording.ts';
import { ownedBy, query, type Store, uuids } from '../db/store.ts';
import { readMemories } from '../memories/memories.ts';
import { destroyRetired } from '../memories/retired.ts';
import { isNotTombstoned } from './tombstone-filter.ts';

interface Expiry {
  /** Only what was retired or replaced at or before this time expires. */
  cutoff: Date;
  userId?: string;
  /** Also expires the memories whose saved row is the last copy of their facts. */
  includesLastCopies: boolean;
}

/** Destroys expired retired memories and the expired earlier texts of live ones. Returns the number of memories. */
export async function expireSavedRows(store: Store, { cutoff, userId, includesLastCopies }: Expiry): Promise<number> {
  const candidates = await query(store)<{ id: string; kind: string | null }>`
    select id, kind from memory_documents d left join cems_retired on memory_id = id
    where deleted_at <= ${cutoff} and ${ownedBy('d.user_id', userId)} and ${isNotTombstoned('d.id')}`;
  const removed = candidates.filter(({ kind }) => includesLastCopies || kind === 'erase' || isByAPerson(kind ?? ''));
  const redundantIds = includesLastCopies ? [] : await findRedundantIds(store, idsOf(candidates));
  const expiredIds = unique([...idsOf(removed), ...redundantIds]);
  const expiredCount = expiredIds.length > 0 ? await destroyRetired(store, expiredIds, cutoff) : 0;
  await expireEarlierTexts(store, cutoff, userId);
  return expiredCount;
}

/** Returns those of the `retiredIds` whose facts a live survivor holds. A superseded fact is held by its "Earlier" line. */
async function findRedundantIds(store: Store, retiredIds: string[]): Promise<string[]> {
  const supersededId = sql`case when r.kind = 'supersede' then r.memory_id end`;
  const chains = await query(store)<{ id: string; survivorId: string; supersededId: string | null }>`
    with recursive chain (id, into_id, superseded_id) as (
      select memory_id, into_id, ${supersededId} from cems_retired r where memory_id = any(${uuids(retiredIds)})
      union select chain.id, r.into_id, coalesce(superseded_id, ${supersededId})
      from chain join cems_retired r on r.memory_id = chain.into_id
      where not exists (select from memory_documents where id = r.memory_id and deleted_at is null))
    select chain.id, into_id as "survivorId", superseded_id as "supersededId"
    from chain join memory_documents survivor on survivor.id = into_id and deleted_at is null`;
  const memories = await readMemories(
    store,
    unique(chains.flatMap(({ survivorId, supersededId }) => (supersededId ? [survivorId, supersededId] : []))),
  );
  return idsOf(
    chains.filter(({ survivorId, supersededId }) => {
      if (!supersededId) return true;
      const [survivor, superseded] = [memories.get(survivorId), memories.get(supersededId)];
      if (!survivor || !superseded) return false;
      return earlierOf(survivor).some(({ text }) => sameWording(text, currentOf(superseded)));
    }),
  );
}

/** A memory that is not live keeps all of its saved rows, since `restore` needs them. */
const expireEarlierTexts = (store: Store, cutoff: Date, userId?: string) => query(store)`
  with expired as (
    delete from cems_saved s using memory_documents d
    where d.id = memory_id and deleted_at is null and saved_at <= ${cutoff} and ${ownedBy('d.user_id', userId)}
    returning memory_id),
  cleared as (
    update cems_steps s set earlier_text = null, earlier_items = null from cems_changes c
    where c.id = change_id and c.created_at <= ${cutoff} and memory_id in (table expired)
    returning change_id, memory_id, action),
  chunks as (delete from cems_earlier_chunks where (change_id, memory_id) in (select change_id, memory_id from cleared))
  update cems_changes set sealed = true where id in (select change_id from cleared where action = 'edit')`;
