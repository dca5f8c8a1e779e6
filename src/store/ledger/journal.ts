import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { editOf, heirOf } from '../../rules/change.ts';
import { getStoredContent } from '../../rules/distillation.ts';
import { snapshot } from '../../rules/edit-between.ts';
import type { Effect } from '../../rules/effect.ts';
import type { Memory, MemoryRef } from '../../rules/memory.ts';
import { json, query, type Store } from '../db/store.ts';
import type { JournaledChange } from '../memories/relations.ts';
import type { RunKey } from './runs.ts';

/**
 * Runs while the replaced chunks and summary items are still in place, and copies them, unless they hold erased words.
 * A summary's earlier text hangs on each of its sources by a `mention`, and so goes when one of them is destroyed.
 */
export async function writeJournal(transaction: Store, run: RunKey, effects: Effect[]): Promise<JournaledChange[]> {
  const applied = effects.map((effect) => ({ ...effect, id: randomUUID() }));
  const changes = applied.map(({ id, change: { kind, reason, score, undoes }, steps, moves }, position) => {
    const conflicts = moves.map(({ a, b, from, to }) => ({ a, b, from, to }));
    return { id, position, user_id: steps[0]?.after.userId, kind, reason, score, conflicts, undoes: undoes?.id };
  });
  const steps = applied.flatMap(({ id, change: { kind }, steps }) =>
    steps.map(({ step, before, after }) => {
      // An import's edit is an application's, and like a person's may have erased words.
      const known = kind === 'import' || kind === 'edit' ? before : after;
      return {
        change_id: id,
        memory_id: after.id,
        action: step.action,
        into_id: heirOf(step),
        before: snapshot(kind === 'erase' ? { ...before, title: after.title } : before),
        after: snapshot(after),
        ...(kind !== 'erase' && getReplacedTexts(before, after)),
        keeps_items: step.action === 'edit' && kind !== 'erase',
        erases: kind === 'forget',
        known_hash: known.hash,
        known_bytes: Buffer.byteLength(known.content),
      };
    }),
  );
  await query(transaction)`
    with given_changes as (
      select * from jsonb_to_recordset(${json(changes)}) as c(id uuid, position int, user_id uuid, kind text,
        reason text, score float8, conflicts jsonb, undoes uuid)),
    given_steps as (
      select s.*, (select items from cems_summaries m where m.memory_id = s.memory_id and keeps_items) as earlier_items
      from jsonb_to_recordset(${json(steps)}) as s(change_id uuid, memory_id uuid, action text, into_id uuid,
        before jsonb, after jsonb, earlier_text text, earlier_short_text text, keeps_items boolean, erases boolean, known_hash text, known_bytes int)),
    changes as (
      insert into cems_changes (id, run_id, job, user_id, kind, reason, score, conflicts, sealed)
      select id, ${run.id}, ${run.job}, user_id, kind, reason, score, conflicts, kind = 'erase'
      from given_changes order by position),
    steps as (
      insert into cems_steps
      select change_id, memory_id, action, into_id, before, after, earlier_text, earlier_items, (select vector_space from cems_store),
        earlier_short_text
      from given_steps),
    mentions as (
      insert into cems_steps (change_id, memory_id, action)
      select change_id, id, 'mention' from (
        select change_id, (jsonb_path_query(earlier_items, '$[*].sources[*].id') #>> '{}')::uuid as id from given_steps
        except select change_id, memory_id from given_steps) cited
      where (select true from memory_documents d where d.id = cited.id)),
    chunks as (
      insert into cems_earlier_chunks
      select change_id, memory_id, seq, pos, content, tokens, embedding
      from given_steps join memory_chunks on document_id = memory_id where earlier_text is not null),
    lineage as (
      insert into cems_lineage select * from jsonb_populate_recordset(null::cems_lineage, ${json(effects.flatMap(lineageOf))})
      on conflict do nothing),
    watched as (${WATCH_GIVEN_STEPS}),
    undone as (update cems_changes set undone_at = now() where id = any(array(select undoes from given_changes)))
    update cems_runs set changes = changes + ${applied.length} where id = ${run.id} and job = ${run.job}`;
  return applied;
}

function getReplacedTexts(before: Memory, after: Memory) {
  if (before.content === after.content && getStoredContent(before) === getStoredContent(after)) return undefined;
  return { earlier_text: before.content, earlier_short_text: before.shortContent };
}

/** An edit or deletion that no run has noticed yet stays noticeable, and so does a `forget`. */
const WATCH_GIVEN_STEPS = sql`
  insert into cems_watched
  select distinct on (s.memory_id) s.memory_id, d.user_id,
    case when w.content_hash <> before->>'hash' then w.content_hash else known_hash end,
    case when w.content_hash <> before->>'hash' then w.content_bytes else known_bytes end,
    case when erases then null when w.memory_id is null or action in ('retire', 'restore') then d.deleted_at else w.deleted_at end
  from given_steps s
  cross join lateral (select user_id, deleted_at from memory_documents where id = s.memory_id limit 1) d
  left join lateral (select * from cems_watched where memory_id = s.memory_id limit 1) w on true
  order by s.memory_id, action = 'keep'
  on conflict (memory_id) do update
  set content_hash = excluded.content_hash, content_bytes = excluded.content_bytes, deleted_at = excluded.deleted_at`;

function lineageOf({ steps }: Effect) {
  return steps.flatMap(({ step, before, after }) => {
    const { text, from, items } = editOf(step);
    const row = (hash: string, source: MemoryRef) => ({
      memory_id: after.id,
      content_hash: hash,
      source_id: source.id,
      source_hash: hash && source.hash,
    });
    if (items) return items.flatMap(({ sources }) => sources.map((source) => row('', source)));
    if (!text) return [];
    const merged = steps
      .filter(({ step }) => step.action === 'retire' && step.into === after.id)
      .map(({ before }) => before);
    const own = step.action === 'edit' && merged.length > 0 ? [before] : [];
    return (from ?? [...own, ...merged]).map((source) => row(after.hash, source));
  });
}
