import { randomUUID } from 'node:crypto';
import { unique } from '../collections.ts';
import { canAgeOut, lastUse } from '../rules/ageing.ts';
import type { Step } from '../rules/change.ts';
import { editBetween } from '../rules/edit-between.ts';
import { hashOf, type Memory, projectKeyOf } from '../rules/memory.ts';
import { spansProtectedCategories } from '../rules/protection.ts';
import type { Store } from '../store/db/store.ts';
import type { Incoming, LogEntry } from '../store/memories/imports.ts';
import { joinCopy } from './copies.ts';
import { bringsNewText, type Found, isKnown, lastSaid, lookUp, mayRewrite } from './look-up.ts';
import type { Destination } from './read-batches.ts';
import { agentOf } from './record.ts';

/** What becomes of one record. `result` and `detail` are counters of the report. */
interface Plan {
  result: 'imported' | 'edited' | 'already_present' | 'exact_copies' | 'deleted_earlier';
  detail?: 'added_beside' | 'outdated' | 'dropped_by_index';
  insert?: Memory;
  /** What happens to stored memories, one change each. */
  steps?: Step[];
  /** Its one step also gives the memory the record's text. */
  rewrites?: boolean;
  log?: LogEntry;
}

export type RecordPlan = Plan & { record: Incoming };

/** The memory that stays for a text. */
export type Kept = { projectKey: string; category: string; agent?: string };

/** Decides what becomes of each record. `kept` has the text keys that earlier records have settled. */
export async function planBatch(store: Store, batch: Incoming[], destination: Destination, kept: Map<string, Kept>) {
  const { textKeyOf, protectedCategories } = destination;
  const join = (memory: Memory, copy: Memory) => joinCopy(memory, copy, protectedCategories);
  /** Stored memories that give up their text in this batch. */
  const replaced = new Set<string>();

  function plan(found: Found): Plan {
    const { record, byId, byText } = found;
    const { memory } = record;
    if (memory.retiredAt !== null) return isKnown(found) ? { result: 'already_present' } : insert(record, memory.id);

    const isNewText = bringsNewText(found);
    const live = byId?.retiredAt === null ? byId : undefined;
    const twin = byText && !replaced.has(byText.id) ? byText : undefined;
    const isFirst = !kept.has(textKeyOf(memory));
    const wasRemoved = isKnown(found) || (found.textGone && !(byText && record.hasId));
    if (!isNewText && live && live !== twin)
      return { result: 'already_present', detail: live.hash === memory.hash ? undefined : 'outdated' };
    if (!isNewText && !twin && isFirst && wasRemoved && !revives(found)) return { result: 'deleted_earlier' };

    const stays = twin ? join(twin, memory) : memory;
    if (isFirst)
      kept.set(textKeyOf(memory), { projectKey: projectKeyOf(stays), category: stays.category, agent: agentOf(stays) });
    const isFree = live && !replaced.has(live.id) && !kept.has(textKeyOf(live));
    const outdated = isNewText && isFree && mayRewrite(found, live) ? live : undefined;
    if (twin || !isFirst) return dropCopy(found, twin, isFirst, outdated);
    if (outdated) return rewrite(found, outdated);
    const id = isKnown(found) ? randomUUID() : memory.id;
    return { ...insert(record, id), detail: isNewText ? 'added_beside' : undefined };
  }

  /** A text that only aged out, or was replaced, returns with a record that is newer or protected. */
  const revives = ({ record: { memory }, recordSeen, agedOutSince }: Found) =>
    !recordSeen &&
    agedOutSince !== undefined &&
    (lastUse(memory) > agedOutSince || !canAgeOut(memory, protectedCategories));

  /** The new record's category and tags replace those that the old one brought. */
  function rewrite(found: Found, stored: Memory): Plan {
    const { memory } = found.record;
    const [imported, repeated] = [new Set(found.labels), new Set(memory.tags)];
    const tags = stored.tags.filter((tag) => repeated.has(tag) || !imported.has(hashLabel(tag)));
    const category = imported.has(hashLabel(`category ${stored.category}`)) ? memory.category : stored.category;
    const edit = editBetween(
      stored,
      join(
        { ...stored, tags, category },
        { ...memory, saidAt: memory.activeAt, saidSince: null, isDated: !found.record.undated },
      ),
    );
    const labels = labelsOf(memory, stored, imported);
    replaced.add(stored.id);
    const log = { ...found.record, memoryId: stored.id, labels };
    return { result: 'edited', steps: [{ action: 'edit', memory: stored, edit }], rewrites: true, log };
  }

  /** The record's text is in `twin`, or in an earlier record. `outdated` is its id's memory, if that has to go. */
  function dropCopy(found: Found, twin: Memory | undefined, isFirst: boolean, outdated?: Memory): Plan {
    const { record, recordSeen } = found;
    const { memory } = record;
    const isOwn = twin !== undefined && twin === found.byId;
    const isStale = recordSeen || (isOwn && lastUse(memory) < lastSaid(found));
    const edit = twin && isFirst && !isStale && editBetween(twin, join(twin, isOwn ? asOwn(memory, twin) : memory));
    const steps: Step[] = edit && Object.keys(edit).length > 0 ? [{ action: 'edit', memory: twin, edit }] : [];
    if (isOwn) {
      const log = { ...record, memoryId: twin.id, labels: unique([...found.labels, ...labelsOf(memory, twin)]) };
      return { result: 'already_present', steps, log: isStale ? undefined : log };
    }

    const { projectKey, category, agent } = kept.get(textKeyOf(memory))!;
    if (projectKey !== projectKeyOf(memory)) {
      // It is logged only as a copy of what stays, so that it comes in once the index allows.
      const log = twin && !recordSeen ? { ...record, memory: twin, hasId: false } : undefined;
      return { result: 'exact_copies', detail: 'dropped_by_index', steps, log };
    }
    if (outdated) {
      replaced.add(outdated.id);
      steps.push({ action: 'retire', memory: outdated });
      return { result: 'edited', steps, log: record };
    }
    const differs =
      agent !== agentOf(memory) || spansProtectedCategories([memory, { ...memory, category }], protectedCategories);
    // An undated record must be logged, or it would count as a use each time.
    const addsNothing = !bringsNewText(found) && steps.length === 0 && (recordSeen || !record.undated);
    const isLogged = isKnown(found) ? addsNothing : recordSeen && !record.hasId;
    const detail = differs ? 'dropped_by_index' : undefined;
    return { result: 'exact_copies', detail, steps, log: isLogged ? undefined : record };
  }

  const ids = new Set<string>();
  return (await lookUp(store, batch)).map((found): RecordPlan => {
    const { record } = found;
    if (ids.has(record.memory.id)) return { record, result: 'exact_copies' };
    ids.add(record.memory.id);
    return { record, ...plan(found) };
  });
}

/** A memory without a date is dated now. One whose use nobody recorded counts as shown now. */
function insert(record: Incoming, id: string): Plan {
  const { memory, undated } = record;
  const dates = undated && {
    createdAt: memory.activeAt,
    saidAt: memory.activeAt,
    updatedAt: memory.activeAt,
    isDated: false,
  };
  const lastShownAt = memory.lastShownAt ?? (memory.useRecorded ? null : Date.now());
  const log = { ...record, memoryId: id, labels: labelsOf(memory) };
  return { result: 'imported', insert: { ...memory, ...dates, id, lastShownAt }, log };
}

/** A memory's own record makes its use no less known, and repeats the `updated_at` that cems itself left. */
const asOwn = (record: Memory, stored: Memory): Memory => ({
  ...record,
  useRecorded: true,
  activeAt: record.activeAt > stored.updatedAt ? record.activeAt : 0,
});

const hashLabel = (label: string) => hashOf(label).slice(0, 12);

/** The hashes of a record's tags and category, without those that `stored` has from anybody but an import. */
function labelsOf(record: Memory, stored?: Memory, imported = new Set<string>()): string[] {
  const hashes = ({ tags, category }: Memory) => [...tags, `category ${category}`].map(hashLabel);
  const had = new Set(stored && hashes(stored));
  return hashes(record).filter((label) => imported.has(label) || !had.has(label));
}
