import { unique } from '../collections.ts';
import { type Apply, manualRun, SETBACKS } from '../engine/manual-run.ts';
import { modelsFor } from '../engine/models.ts';
import { impliedUser, ownerIds } from '../engine/owners.ts';
import type { Progress } from '../engine/request.ts';
import type { VectorWriter } from '../engine/vectors/vector-writer.ts';
import { CemsError } from '../errors.ts';
import { canAgeOut, isIdle } from '../rules/ageing.ts';
import type { Change, Step } from '../rules/change.ts';
import { getStoredContent } from '../rules/distillation.ts';
import { DEFAULT_USER, type Memory, uniqueTextKey } from '../rules/memory.ts';
import { DAY } from '../rules/protection.ts';
import { type Context, type Store, transact } from '../store/db/store.ts';
import {
  beginImport,
  isUniqueByProject,
  listLegacyImports,
  logImported,
  refreshStatistics,
} from '../store/memories/imports.ts';
import { insertMemories, recordAges } from '../store/memories/memories.ts';
import { ensureTeams, listUsers } from '../store/memories/users.ts';
import { chunksFor, insertChunks } from '../store/vectors/chunks.ts';
import { dropVectorIndex, ensureVectorIndex, isBulkLoad } from '../store/vectors/vector-index.ts';
import { dropUnstorableShortForms, removeTeam } from './adapt-to-schema.ts';
import type { CheckedFile } from './check-file.ts';
import { createProjectResolver } from './legacy-projects.ts';
import { type Kept, planBatch, type RecordPlan } from './plan-batch.ts';
import { readBatches } from './read-batches.ts';
import { agentOf, type ImportRecord } from './record.ts';

interface ImportOptions {
  /** The owner of every memory, whatever the file says. */
  user?: string;
  dryRun?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

const RECENT_DAYS = 7;
const ANALYZE_FROM = 1000;

/** Writes a checked file in batches. Running it again changes nothing, and finishes an import that was interrupted. */
export async function importMemories(context: Context, file: CheckedFile, options: ImportOptions = {}) {
  const [{ store, settings }, { dryRun = false, signal, onProgress }] = [context, options];
  const { vectors } = modelsFor(context, signal);
  const destination = await destinationOf(context, file, options);
  const bulk = !dryRun && (await isBulkLoad(store, file.valid));
  const counts = {
    ...{ imported: 0, edited: 0, already_present: 0, exact_copies: 0, deleted_earlier: 0 },
    ...{ added_beside: 0, outdated: 0, dropped_by_index: 0, updated_from_copies: 0 },
    ...{ need_full_sweep: 0, past_stale_age: 0 },
  };
  const dropped: { where: string; project: string | null; scope: string; category: string; agent?: string }[] = [];

  function count({ record: { where, memory }, result, detail, insert, steps = [], rewrites }: RecordPlan) {
    const { project, scope, category } = memory;
    counts[result]++;
    if (detail) counts[detail]++;
    if (detail === 'dropped_by_index') dropped.push({ where, project, scope, category, agent: agentOf(memory) });
    if (steps[0]?.action === 'edit' && !rewrites) counts.updated_from_copies++;
    if (insert?.retiredAt !== null) return;
    if (Date.now() - insert.updatedAt >= RECENT_DAYS * DAY) counts.need_full_sweep++;
    const ages = insert.useRecorded && canAgeOut(insert, destination.protectedCategories);
    if (ages && isIdle(insert, settings.CEMS_STALE_DAYS, Date.now())) counts.past_stale_age++;
  }

  async function* planBatches() {
    const kept = new Map<string, Kept>();
    let done = 0;
    for await (const batch of readBatches(file, destination)) {
      signal?.throwIfAborted();
      // A real run finds earlier batches in the store.
      if (!dryRun) kept.clear();
      const plans = await planBatch(store, batch, destination, kept);
      plans.forEach(count);
      if (!dryRun) yield plans;
      done += batch.length;
      onProgress?.({ task: 'import', done, total: file.valid });
    }
  }

  const batches = planBatches();
  let next = await batches.next();
  // A run is recorded from the first change to a stored memory on.
  async function writeRest(apply?: Apply): Promise<{ run_id?: string }> {
    for (; !next.done; next = await batches.next()) {
      if (apply) await change(apply, vectors, next.value);
      else if (next.value.some(({ steps }) => steps?.length)) return manualRun(context, 'import', writeRest);
      await write(store, vectors, next.value, bulk);
    }
    return {};
  }
  const { run_id = null } = await writeRest();
  if (bulk) await ensureVectorIndex(store);
  if (!dryRun && counts.imported >= ANALYZE_FROM) await refreshStatistics(store);
  const { valid, invalid, problems } = file;
  const made_shared = store.hasTeams ? 0 : file.teamScopedCount;
  return {
    dry_run: dryRun,
    run_id,
    read: valid + invalid,
    ...counts,
    made_shared,
    dropped,
    invalid,
    problems,
    store: store.name,
  };
}

async function destinationOf({ store, settings }: Context, file: CheckedFile, { user, dryRun }: ImportOptions) {
  const fallback =
    user ?? (file.hasUnowned && file.owners.size === 0 ? impliedUser(await listUsers(store)) : DEFAULT_USER);
  const names = user ? [user] : [...file.owners, ...(file.hasUnowned ? [fallback] : [])];
  const [owners, byProject] = [await ownerIds(store, names, dryRun), await isUniqueByProject(store)];
  return {
    ownerOf: (named?: string) => owners.get(user ?? named ?? fallback)!,
    adaptScope: store.hasTeams ? (record: ImportRecord) => record : removeTeam,
    resolveProject: createProjectResolver(await listLegacyImports(store, [...owners.values()])),
    textKeyOf: (memory: Memory) => uniqueTextKey(memory, byProject),
    protectedCategories: settings.CEMS_PROTECTED_CATEGORIES,
  };
}

async function change(apply: Apply, vectors: VectorWriter, plans: RecordPlan[]): Promise<void> {
  const newTexts = plans.flatMap(({ rewrites, record }) => (rewrites ? record.memory.content : []));
  const texts = await vectors.embedNow(newTexts);
  const changeOf = (step: Step, reason: string): Change => ({ kind: 'import', reason, steps: [step] });
  const changes = plans.flatMap(({ steps = [], rewrites }) =>
    steps.map((step) => {
      if (step.action !== 'edit') return changeOf(step, 'its new text is in another memory');
      if (!rewrites) return changeOf(step, 'a copy came with a later date, use, tags or protection');
      return changeOf({ ...step, edit: { ...step.edit, text: texts.shift() } }, 'its id came with a new text');
    }),
  );
  const setback = changes.length > 0 && (await apply(changes)).find((outcome) => outcome !== 'applied');
  if (setback) throw new CemsError(`The import stopped: ${SETBACKS[setback]}. Import again to finish.`);
}

async function write(store: Store, vectors: VectorWriter, plans: RecordPlan[], bulk: boolean): Promise<void> {
  const entries = plans.flatMap(({ log }) => log ?? []);
  if (entries.length === 0) return;
  const memories = await dropUnstorableShortForms(
    store,
    plans.flatMap(({ insert }) => insert ?? []),
  );
  const texts = await vectors.embedNow(memories.map(getStoredContent));
  const chunks = memories.flatMap(({ id }, index) => chunksFor(id, texts[index]!.chunks));
  const beyondTheirRows = memories.filter(
    (each) => !each.useRecorded || !each.isDated || each.saidAt > each.createdAt || each.saidSince,
  );
  if (bulk && texts[0]) await dropVectorIndex(store);
  await transact(store, async (transaction) => {
    if (texts[0] && !(await beginImport(transaction, texts[0].space)))
      throw new CemsError("The store's embedding model changed. Import again to finish.");
    if (store.hasTeams) await ensureTeams(transaction, unique(memories.flatMap(({ teamId }) => teamId ?? [])));
    await insertMemories(transaction, memories);
    await recordAges(transaction, beyondTheirRows);
    await insertChunks(transaction, chunks);
    await logImported(transaction, entries);
  });
}
