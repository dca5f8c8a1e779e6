// An entity lists the memories that mention it. A link to a row that has gone would lower the scores of the others, and
// keep its user's words after `delete_all`.

import { query, type Store } from '../../store/db/store.ts';
import { rawAt, stringIn, withRaw } from '../json-text.ts';
import { nameIn, type Table } from '../tables/catalog.ts';
import type { Links, Move } from '../tables/layout.ts';
import { deleteRows, insertRows, updateRows } from '../tables/rows.ts';
import { LinkIndex } from './link-index.ts';

type Entity = { id: string; payload: string; vector: string | null };

/** How an entity lost a link: at which place in its list, and whether the heir took that place. */
interface Unlinked {
  /** With an empty list, and with its vector only if that was its last link. */
  entity: Entity;
  place: number;
  heir?: string;
  turn: number;
}

const LISTS = ['linked_memory_ids', 'linkedMemoryIds'];
const listName = ({ payload }: Entity) => LISTS.find((name) => rawAt(payload, [name])?.startsWith('['));
const linksOf = (entity: Entity): string[] => JSON.parse(rawAt(entity.payload, [listName(entity)!])!);
const nameOf = ({ payload }: Entity) => stringIn(rawAt(payload, ['data'])) ?? '';

export const entityLinks = (table: Table, index = new LinkIndex(table)): Links => ({
  table,
  async follow(transaction, moves, vectorFor) {
    const found = (await lockEntities(transaction, table, index, moves)).filter(listName);
    const entities = new Map(found.map((entity) => [entity.id, { entity, links: linksOf(entity) }]));
    const now = performance.timeOrigin + performance.now();
    const saved = new Map<string, Unlinked[]>();
    const asItIs = ({ entity, links }: { entity: Entity; links: string[] }): Entity => ({
      ...entity,
      payload: withRaw(entity.payload, [listName(entity)!], JSON.stringify(links)),
    });

    function unlink({ key, heir: next, text }: Move, turn: number): void {
      for (const { entity, links } of entities.values()) {
        const place = links.indexOf(key);
        if (place < 0 || text?.toLowerCase().includes(nameOf(entity).toLowerCase())) continue;
        const heir = next && !links.includes(next) ? next : undefined;
        links.splice(place, 1, ...(heir ? [heir] : []));
        if (heir) index.add(heir, entity.id);
        const bare = { ...asItIs({ entity, links: [] }), vector: links.length === 0 ? entity.vector : null };
        saved.set(key, [...(saved.get(key) ?? []), { entity: bare, place, heir, turn }]);
      }
    }

    function relink(key: string, { saved: unlinked = [], staleVectors, beside }: NonNullable<Move['back']>): void {
      for (const { entity, place, heir } of unlinked as Unlinked[]) {
        const vector = () => (!staleVectors && entity.vector) || vectorFor(nameOf(entity));
        const state = entities.get(entity.id) ?? { entity: { ...entity, vector: vector() }, links: [] };
        // An heir that this change leaves as it is still has the row's words, and so keeps the link.
        const kept = state.links.filter((link) => link !== key && !(link === heir && beside.includes(link)));
        entities.set(entity.id, { ...state, links: kept.toSpliced(place, 0, key) });
        index.add(key, entity.id);
      }
    }

    // In the reverse of the order in which they went, so that each finds the list as it left it.
    const turnOf = ({ back }: Move) => (back?.saved as Unlinked[] | undefined)?.[0]?.turn ?? 0;
    for (const move of moves.filter(({ back }) => back).sort((a, b) => turnOf(b) - turnOf(a)))
      relink(move.key, move.back!);
    for (const [turn, move] of moves.entries())
      if (!move.back || move.text !== undefined) unlink(move, now + turn / moves.length);

    const states = [...entities.values()];
    const isStored = new Set(found.map(({ id }) => id));
    const linked = states.filter(({ links }) => links.length > 0).map(asItIs);
    const keyed = { table, keys: ['id'] };
    await deleteRows(
      transaction,
      keyed,
      states.flatMap(({ entity, links }) => (links.length === 0 && isStored.has(entity.id) ? entity.id : [])),
    );
    await updateRows(
      transaction,
      keyed,
      linked.flatMap(({ id, payload }) => (isStored.has(id) ? { id, payload } : [])),
      ['payload'],
    );
    await insertRows(
      transaction,
      table,
      linked.filter(({ id }) => !isStored.has(id)),
    );
    return saved;
  },
});

async function lockEntities(transaction: Store, table: Table, index: LinkIndex, moves: Move[]): Promise<Entity[]> {
  const linking = await index.find(
    transaction,
    moves.map(({ key }) => key),
  );
  const ids = moves.flatMap(({ back }) => ((back?.saved ?? []) as Unlinked[]).map(({ entity }) => entity.id));
  return query(transaction)<Entity>`
    select id, payload::text, vector::text from ${nameIn(table)}
    where id = any(${[...ids, ...linking]}::uuid[]) and payload is not null order by id for update`;
}
