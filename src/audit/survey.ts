import { builtinEmbedder } from '../models/builtin-embedder.ts';
import { type Embedder, embedTexts } from '../models/embedder.ts';
import { CallFailure } from '../models/failures.ts';
import { localEmbedder } from '../models/local/local-embedder.ts';
import { derivedId, type Memory } from '../rules/memory.ts';
import type { PartitionKeys } from '../rules/partition-keys.ts';
import { normalize, vectorOf } from '../rules/vectors.ts';
import type { Settings } from '../settings/load-settings.ts';
import { LOCAL_MODEL } from '../settings/providers.ts';
import type { Adapter, ScannedFile } from '../sources/adapter.ts';
import { asMemory, entryOf, ownerOf } from '../sources/as-memory.ts';
import { findAdapter, findFiles } from '../sources/find-adapter.ts';
import { identify } from '../sources/identify.ts';
import { listMirrors } from '../sources/mirrors.ts';
import { getPartitionKeys, parsePartitionKeys } from '../sources/partition-keys.ts';
import { sourceInstead } from '../sources/recognise.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { inSchema } from '../store/db/in-schema.ts';
import { inspectTables } from '../store/db/inspect.ts';
import { hasDatabase, noStoreIn, withConnection } from '../store/db/open-store.ts';
import {
  listLiveIds,
  readAllConflicts,
  readPlainly,
  readRetiredTexts,
  readUserNames,
} from '../store/memories/survey.ts';

export interface Seen {
  key: string;
  memory: Memory;
  /** Undefined if this role may not read user names. */
  userName?: string;
  getPartitionKeys(): PartitionKeys;
  /** Of length 1. Missing if the stored one is broken. */
  vector?: Float32Array;
}

export interface LeftAlone {
  key: string;
  why: string;
  text: string;
}

/** Any kind of store, as far as reading it shows. */
export interface Survey {
  name: string;
  keys: string[];
  read(keys: string[]): Promise<(Seen | LeftAlone)[]>;
  conflicts: Awaited<ReturnType<typeof readAllConflicts>>;
  readRetiredTexts(userId: string, fragment: string): Promise<string[]>;
  /** Only for a file source. */
  files?: ScannedFile[];
  /** Files that could not be read. */
  problems: string[];
  /** The in-process embedder that stands in where no vectors of the plain texts are stored. */
  embedder?: string;
}

export async function withSurvey<T>(
  settings: Settings,
  signal: AbortSignal | undefined,
  use: (survey: Survey) => Promise<T>,
) {
  const problems: string[] = [];
  const onProblem = (problem: string) => void problems.push(problem);
  if (settings.CEMS_SOURCE?.kind === 'file' && !hasDatabase(settings))
    return use({
      ...(await surveySource(await findFiles(settings, onProblem), settings, signal)),
      conflicts: [],
      problems,
    });
  return withConnection(settings, { signal }, async (connection) => {
    if (!settings.CEMS_SOURCE) return use({ ...(await surveyTables(connection)), problems });
    const adapter = await findAdapter(connection, settings, onProblem);
    const mirror = (await listMirrors(connection)).find(({ place, readable }) => place === adapter.place && readable);
    const mirrored = mirror && inSchema(connection, mirror.schema);
    const conflicts = mirrored ? await readAllConflicts(mirrored) : [];
    return use({ ...(await surveySource(adapter, settings, signal, mirrored)), conflicts, problems });
  });
}

async function surveyTables(connection: Connection): Promise<Omit<Survey, 'problems'>> {
  const found = await inspectTables(connection);
  if (!found.hasMemories) throw (await sourceInstead(connection)) ?? noStoreIn(connection);
  const store = { ...connection, ...found };
  const keys = await listLiveIds(store);
  const instead = keys.length === 0 && (await sourceInstead(connection));
  if (instead) throw instead;
  const userNames = await readUserNames(connection);
  return {
    name: connection.name,
    keys,
    read: async (ids) =>
      (await readPlainly(store, ids)).map((seen) => ({
        ...seen,
        key: seen.memory.id,
        userName: userNames.get(seen.memory.userId),
        getPartitionKeys: () => getPartitionKeys(seen.memory),
      })),
    readRetiredTexts: (userId, fragment) => readRetiredTexts(connection, userId, fragment),
    conflicts: await readAllConflicts(connection),
  };
}

async function surveySource(
  { name, survey }: Adapter,
  settings: Settings,
  signal?: AbortSignal,
  mirror?: Connection,
): Promise<Omit<Survey, 'problems' | 'conflicts'>> {
  const embedder = survey.hasVectors ? undefined : createInProcessEmbedder(settings, signal);
  const embed = embedder && keeping(embedder);
  const keys = await survey.keys(mirror);
  // An id is printed for "cems forget". One that two rows share could name the wrong one, so neither gets it.
  const uses = Map.groupBy(keys, (key) => /[\da-f-]{36}(?="?\]?$)/i.exec(key)?.[0].toLowerCase() ?? key);
  const idOf = (key: string, id?: string) => (id && (uses.get(id)?.length ?? 1) === 1 ? id : derivedId(key));
  return {
    name,
    keys,
    async read(wanted) {
      const found = (await survey.read(wanted)).map((row) => ({
        ...row,
        entry: entryOf(row),
        text: typeof row.entry === 'string' ? row.text : row.entry.text,
        id: undefined as string | undefined,
      }));
      const rows = (mirror ? await identify(mirror, found) : found).map(
        ({ key, entry, id, vector, text = '' }): Seen | LeftAlone => {
          if (typeof entry === 'string') return { key, why: entry, text };
          const memory = asMemory(entry, id ?? idOf(key, entry.id));
          return {
            key,
            memory,
            userName: ownerOf(entry),
            getPartitionKeys: () =>
              entry.wall && !survey.listFiles
                ? parsePartitionKeys(entry.wall)
                : getPartitionKeys(memory, settings.CEMS_SOURCE),
            vector: vector && normalize(vector),
          };
        },
      );
      await embed?.(rows.filter((row) => 'memory' in row));
      return rows;
    },
    readRetiredTexts: async (userId, fragment) => (mirror ? readRetiredTexts(mirror, userId, fragment) : []),
    files: survey.listFiles?.(),
    embedder: embedder?.name,
  };
}

/** An audit sends no text anywhere, so it never uses a provider's embedder. */
const createInProcessEmbedder = (settings: Settings, signal?: AbortSignal): Embedder =>
  settings.CEMS_EMBEDDING_MODEL === LOCAL_MODEL ? localEmbedder(settings, signal) : builtinEmbedder();

const KEPT_FLOATS = 60_000_000;

/** Gives memories their vectors, and keeps as many as fit for when they are read again. */
function keeping(embedder: Embedder) {
  const kept = new Map<string, Float32Array | undefined>();
  return async (rows: Seen[]) => {
    for (const row of rows) row.vector = kept.get(row.memory.hash);
    const missing = rows.filter(({ vector }) => !vector);
    const texts = missing.map(({ memory }) => memory.content);
    for (const [index, chunks] of (await embedTexts(embedder, texts)).entries()) {
      if (chunks instanceof CallFailure && chunks.blame !== 'input') throw chunks;
      const row = missing[index]!;
      row.vector = chunks instanceof CallFailure ? undefined : vectorOf(row.memory.content, chunks);
      if (kept.size * (row.vector?.length ?? 0) < KEPT_FLOATS) kept.set(row.memory.hash, row.vector);
    }
  };
}
