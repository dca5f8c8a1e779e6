// `doctor` creates no mirror, so it checks a source that has none yet directly.
import { counted } from '../counted.ts';
import { compareSourceVectors } from '../engine/vectors/compare-source-vectors.ts';
import { connectModels } from '../models/models.ts';
import type { Settings } from '../settings/load-settings.ts';
import type { Adapter } from '../sources/adapter.ts';
import { findAdapter, findFiles } from '../sources/find-adapter.ts';
import { listMirrors, schemaOf } from '../sources/mirrors.ts';
import { checkRightToCreate } from '../sources/open-mirror.ts';
import { hasDatabase, withConnection } from '../store/db/open-store.ts';
import { describeSourceVectors } from './check-models.ts';
import { checkDatabaseServer } from './check-store.ts';
import { type Finding, ok, problem } from './finding.ts';

/** Returns undefined if no source is configured, or if it has a mirror. */
export async function checkUnmirroredSource(settings: Settings, signal?: AbortSignal): Promise<Finding[] | undefined> {
  if (!settings.CEMS_SOURCE) return undefined;
  const problems: Finding[] = [];
  const onProblem = (detail: string) => void problems.push(problem('source', detail));
  async function checkAdapter(adapter: Adapter): Promise<Finding[]> {
    await adapter.checkAccess();
    const rowCount = (await adapter.survey.keys()).length;
    const noun = settings.CEMS_SOURCE!.kind === 'file' ? 'item' : 'row';
    const findings = [ok('source', `${adapter.name} has ${counted(rowCount, noun)}, and no mirror yet`), ...problems];
    const { vectors } = adapter.survey;
    if (!vectors) return findings;
    const dimensions = settings.CEMS_EMBEDDING_DIMENSION ?? vectors.width ?? undefined;
    const { embedder } = connectModels({ ...settings, CEMS_EMBEDDING_DIMENSION: dimensions }, undefined, signal);
    return [...findings, await describeSourceVectors(embedder, () => compareSourceVectors(vectors, embedder))];
  }

  if (settings.CEMS_SOURCE.kind === 'file' && !hasDatabase(settings))
    return checkAdapter(await findFiles(settings, onProblem));
  return withConnection(settings, { signal }, async (connection) => {
    const adapter = await findAdapter(connection, settings, onProblem);
    if ((await listMirrors(connection)).some(({ place }) => place === adapter.place)) return undefined;
    await checkRightToCreate(connection, schemaOf(adapter.place));
    return [...(await checkDatabaseServer(connection)), ...(await checkAdapter(adapter))];
  });
}
