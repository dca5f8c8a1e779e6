import { atMost, pack, slices, sum } from '../collections.ts';
import { findPairs } from '../pairs/find-pairs.ts';
import { byPair, pairKey } from '../rules/change.ts';
import { copiesAmong, decidedIn } from '../rules/copies.ts';
import { type Memory, oldestFirst } from '../rules/memory.ts';
import { isProtected } from '../rules/protection.ts';
import type { Settings } from '../settings/load-settings.ts';
import { Advisor } from './advice.ts';
import { measureFileCoverage, measureRowCoverage } from './coverage.ts';
import { estimateTokens } from './estimate.ts';
import { findExclusiveFragment } from './exclusive-fragment.ts';
import { checkFile, type Finding } from './findings.ts';
import { countBlockedDuplicates, findDividingKeys } from './partitions.ts';
import { type AuditObserver, type ComparedMemory, scanRows } from './scan-rows.ts';
import { type Survey, withSurvey } from './survey.ts';

export type Audit = Awaited<ReturnType<typeof examine>>;

const PAGE = 500;
const SWEEP = ['maintenance', '--job', 'consolidation', '--full-sweep'];

/** What is wrong with a store, and what mending it would cost. It only reads, and sends no text anywhere. */
export const audit = (settings: Settings, observer: AuditObserver = {}) =>
  withSurvey(settings, observer.signal, (survey) => examine(survey, settings, observer));

async function examine(survey: Survey, settings: Settings, observer: AuditObserver) {
  const { files } = survey;
  const { statistics, compared, partitions, skipReasons, userNames, keysByUser } = await scanRows(survey, observer);
  const findings: Finding[][] = [statistics.findings.sort((a, b) => a.ids[0]!.localeCompare(b.ids[0]!))];
  for (const file of files ?? []) findings.push(await checkFile(file, observer.signal));

  const copies = await findCopies(survey, compared, settings);
  const rest = compared.filter(({ id }) => !copies.has(id));
  const pairs = await findSimilar(survey, rest, settings, observer);
  const asked = pairs.filter((pair) => !pair.some(({ memoryId }) => statistics.secretIds.has(memoryId)));
  const openConflicts = survey.conflicts.filter(({ status }) => status === 'open');
  const groups = statistics.templateGroups.getGroups();

  const [advisor, [largestGroup]] = [new Advisor(userNames), groups];
  const getUserIds = (ids: string[]) => ids.flatMap((id) => statistics.userIds.get(id) ?? []);
  const withUserIds = (ids: string[]) => ids.map((id) => ({ id, userId: statistics.userIds.get(id)! }));
  const sweptMemories = [...compared.filter(({ id }) => copies.has(id)), ...pairs.map(([first]) => first!)];
  const searchedKeys =
    largestGroup && [largestGroup.userId, undefined].flatMap((userId) => keysByUser.get(userId) ?? []);
  const fragment = largestGroup && (await findExclusiveFragment(survey, largestGroup, searchedKeys!, observer.signal));

  return {
    store: survey.name,
    memories: statistics.userIds.size,
    users: new Set(statistics.userIds.values()).size,
    text_bytes: statistics.byteCount,
    ages: statistics.ages,
    left_alone: statistics.skippedRowCounts,
    coverage: files ? measureFileCoverage(files, skipReasons) : measureRowCoverage(skipReasons),
    files: files && { total: files.length, scanned: files.filter(({ text }) => text !== undefined).length },
    partition_keys: findDividingKeys(partitions.values()),
    problems: survey.problems,
    copies: copies.size,
    similar_pairs: pairs.length,
    blocked_duplicates: countBlockedDuplicates(compared),
    compared_by: survey.embedder ?? 'stored vectors',
    open_conflicts: openConflicts.length,
    findings: findings.flat(),
    secrets: [...statistics.secretIds].sort(),
    masked_secrets: statistics.maskedSecrets,
    secrets_left_alone: statistics.skippedSecretKeys.sort(),
    families: groups.map(({ userId, ids, example, fixedParts }) => ({
      count: ids.length,
      example,
      fixed_text: fixedParts[0] ?? '',
      user: userNames.get(userId) ?? null,
      ids,
    })),
    voted_noise: statistics.noiseIds.sort(),
    broken_vectors: statistics.brokenVectorIds.length,
    advice: {
      sweep: advisor.adviseCommand(
        SWEEP,
        sweptMemories.map(({ partition }) => partition.userId),
      ),
      open_conflicts: advisor.adviseCommand(['review'], getUserIds(openConflicts.map(({ a }) => a))),
      // A secret in a file may be outside any item, so the file is edited by hand.
      secrets: files ? undefined : advisor.adviseForgettingIds(withUserIds([...statistics.secretIds])),
      families: largestGroup && advisor.adviseForgettingGroup(largestGroup, fragment),
      voted_noise: advisor.adviseForgettingIds(withUserIds(statistics.noiseIds)),
      broken_vectors: advisor.adviseCommand(
        ['maintenance', '--job', 'reindex'],
        getUserIds(statistics.brokenVectorIds),
      ),
    },
    estimate: estimateTokens(
      asked.map((pair) => sum(pair.map(({ length }) => length))),
      rest.length,
    ),
  };
}

async function readAgain(survey: Survey, keys: string[]) {
  const found = new Map<string, { key: string; memory: Memory; vector: Float32Array }>();
  await atMost(2, [...slices(keys, PAGE)], async (page) => {
    for (const seen of await survey.read(page))
      if ('memory' in seen && seen.vector) found.set(seen.key, { ...seen, vector: seen.vector });
  });
  return found;
}

/** The keys of the memories that a sweep would merge into a copy, by the rule that it uses. */
async function findCopies(survey: Survey, compared: ComparedMemory[], settings: Settings): Promise<Set<string>> {
  const sets = [...Map.groupBy(compared, ({ partition, wording }) => partition.id + wording).values()].filter(
    ({ length }) => length > 1,
  );
  const [copies, decided] = [new Set<string>(), decidedIn(survey.conflicts)];
  for (const page of pack(sets, ({ length }) => length, 10 * PAGE)) {
    const found = await readAgain(
      survey,
      page.flat().map(({ id }) => id),
    );
    for (const set of page) {
      const members = set.flatMap(({ id }) => found.get(id) ?? []).sort((a, b) => oldestFirst(a.memory, b.memory));
      const keys = new Map(members.map(({ key, memory }) => [memory, key]));
      for (const { b } of copiesAmong(members, { settings, isOffLimits: isProtected }, decided))
        copies.add(keys.get(b)!);
    }
  }
  return copies;
}

/** The pairs that a sweep would put to a model. One with a conflict on record has had its verdict. */
async function findSimilar(
  survey: Survey,
  compared: ComparedMemory[],
  settings: Settings,
  { signal, onProgress }: AuditObserver,
) {
  const groups = [...Map.groupBy(compared, ({ partition }) => partition).values()].map((chosen) => ({
    chosen,
    others: [],
  }));
  let done = 0;
  const found = await findPairs(groups, {
    threshold: settings.CEMS_DEDUP_LLM_THRESHOLD,
    signal,
    readVectors: async (keys) =>
      new Map(Array.from(await readAgain(survey, keys), ([key, { vector }]) => [key, vector])),
    onNearest: () => onProgress?.({ task: 'find pairs', done: ++done, total: compared.length }),
  });
  const [byKey, judged] = [new Map(compared.map((memory) => [memory.id, memory])), byPair(survey.conflicts)];
  return found.flatMap(({ ids, score }) => {
    const [a, b] = ids.map((key) => byKey.get(key)) as [ComparedMemory, ComparedMemory];
    const areCopies = a.wording === b.wording && score >= settings.CEMS_DEDUP_AUTOMERGE_THRESHOLD;
    return areCopies || judged.has(pairKey(a.memoryId, b.memoryId)) ? [] : [[a, b]];
  });
}
