import { accessSync, constants, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { counted } from '../counted.ts';
import { withStore } from '../engine/open.ts';
import { messageOf } from '../errors.ts';
import { connectModels } from '../models/models.ts';
import type { Settings } from '../settings/load-settings.ts';
import { explainDatabaseError } from '../store/db/explain-error.ts';
import type { Store } from '../store/db/store.ts';
import { restoreTrust } from '../store/ledger/trust.ts';
import { checkChat, checkChecker, checkEmbedder, checkVectorSpace } from './check-models.ts';
import { checkSchema } from './check-schema.ts';
import { checkDatabase, checkIntegrity, checkSource } from './check-store.ts';
import { checkUnmirroredSource } from './check-unmirrored-source.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

/** Checks everything that a job depends on. One check's failure does not stop the others, and no memory changes. */
export async function examine(settings: Settings, signal?: AbortSignal) {
  const models = connectModels(settings, undefined, signal);
  const attempt = (check: string, run: () => Promise<Finding | Finding[]>) =>
    run().then(
      (found) => [found].flat(),
      (error) => [problem(check, messageOf(explainDatabaseError(error, 'the store')))],
    );
  const ofChat = attempt('chat model', () => checkChat(models));
  // A provider that is down has been reported once already.
  const ofChecker = ofChat.then(([found]) =>
    found?.status === 'ok' ? attempt('second question', () => checkChecker(models)) : [],
  );
  /** A model that passes is trusted again. */
  async function pardon(store: Store): Promise<Finding[]> {
    const [found] = await ofChecker;
    const users = found && found.status !== 'problem' ? await restoreTrust(store, models.checker!.name) : 0;
    return users > 0 ? [ok('trust', `restored for ${counted(users, 'user')}`)] : [];
  }
  const ofStore = async () =>
    (await checkUnmirroredSource(settings, signal)) ??
    withStore(settings, { signal }, async (store) => [
      ...(await checkDatabase(store)),
      ...(await attempt('schema', () => checkSchema(store))),
      ...(await attempt('source', () => checkSource(store))),
      ...(await attempt('integrity', () => checkIntegrity(store))),
      ...(await attempt('vector space', () => checkVectorSpace({ settings, store }, models))),
      ...(await attempt('trust', () => pardon(store))),
    ]);
  const found = await Promise.all([
    attempt('database', ofStore),
    ofChat,
    ofChecker,
    attempt('embeddings', () => checkEmbedder(models)),
  ]);
  signal?.throwIfAborted();
  const findings = [...checkFiles(settings), ...found.flat()];
  return {
    healthy: findings.every(({ status }) => status !== 'problem'),
    settings_file: settings.file ?? null,
    settings: settings.given.map(({ name, text, source }) => ({ name, value: masked(name, text), source })),
    findings,
  };
}

function masked(name: string, text: string): string {
  if (/_KEY$|HEALTHCHECK/.test(name)) return '********';
  if (!name.endsWith('_URL')) return text;
  return text
    .replace(/(?<=:\/\/[^:/]*:).*(?=@)/, '********')
    .replace(/(?<=[?&](?!host=|ssl(?:mode|rootcert)=)[^=&]+=)[^&]*/g, '********');
}

function checkFiles({ file, given, unknownNames, CEMS_METRICS_FILE: metrics }: Settings): Finding[] {
  const findings = [ok('settings', file ?? 'no settings file; the environment and the defaults apply')];
  const hasSecrets = given.some(({ name, text, source }) => source === 'file' && masked(name, text) !== text);
  if (file && hasSecrets && statSync(file).mode & 0o004) {
    const detail = 'every user of this host can read the secrets in the settings file';
    findings.push(warning('settings', detail, `chmod o-r ${file}`));
  }
  if (unknownNames.length > 0) {
    const remedy = 'Check the spelling against .env.example.';
    findings.push(warning('settings', `cems does not read ${unknownNames.join(', ')}`, remedy));
  }
  try {
    if (metrics) accessSync(dirname(metrics), constants.W_OK);
  } catch {
    const remedy = 'Create it, and give this user write access.';
    findings.push(problem('metrics', 'the folder of CEMS_METRICS_FILE cannot be written', remedy));
  }
  return findings;
}
