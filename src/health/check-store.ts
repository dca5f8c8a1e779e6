import { counted, number } from '../counted.ts';
import { knownSources } from '../sources/recognise.ts';
import { listExposed, missingPrivileges } from '../store/db/access.ts';
import type { Connection } from '../store/db/connect-server.ts';
import { countFaults, listUnevenlyChunked, readVersions } from '../store/db/diagnostics.ts';
import type { Store } from '../store/db/store.ts';
import { findOutdated } from '../store/vectors/reindexing.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

export async function checkDatabaseServer(connection: Connection): Promise<Finding[]> {
  const { postgres, pgvector, encoding } = await readVersions(connection);
  return [
    encoding === 'UTF8'
      ? ok('database', `${connection.name}, version ${postgres}`)
      : problem('database', `${connection.name} is encoded in ${encoding}`, 'Move the store to a UTF8 database.'),
    pgvector
      ? ok('pgvector', `version ${pgvector}`)
      : problem('pgvector', 'not installed', 'Run CREATE EXTENSION vector as a superuser.'),
  ];
}

export async function checkDatabase(store: Store): Promise<Finding[]> {
  const missing = await missingPrivileges(store);
  const exposed = missing.length > 0 ? [] : await listExposed(store);
  const exposures = [...Map.groupBy(exposed, ({ roles }) => roles)].map(([roles, tables]) => {
    const finding = tables.some(({ madeByCems }) => madeByCems) ? problem : warning;
    const revoke = `REVOKE ALL ON ${tables.map(({ name }) => name).join(', ')} FROM ${roles};`;
    return finding('privileges', `${counted(tables.length, 'table')} open to ${roles}`, revoke);
  });
  return [
    ...(await checkDatabaseServer(store)),
    missing.length === 0
      ? ok('privileges', 'the role can run every job')
      : problem('privileges', 'the role lacks some', missing.join(' ')),
    ...exposures,
  ];
}

export async function checkSource(store: Store): Promise<Finding[]> {
  if (store.mirror) {
    const left = Object.entries(store.mirror.pulled.leftAlone).map(([why, count]) => `${number(count)} ${why}`);
    return [ok('source', `mirrored in the schema ${store.schema}; left alone: ${left.join(', ') || 'none'}`)];
  }
  const known = await knownSources(store);
  return known
    ? [warning('source', "the database also holds another application's memories", `To maintain those, set ${known}.`)]
    : [];
}

export async function checkIntegrity(store: Store): Promise<Finding[]> {
  const faults = await countFaults(store);
  // A mirror's missing vectors are made by the next job.
  const badChunks = store.mirror ? 0 : (await findOutdated(store, await listUnevenlyChunked(store), true)).length;
  const reindex = 'Run "cems maintenance --job reindex".';
  const rehash =
    "Whatever wrote them must set content_hash. To repair: UPDATE memory_documents SET content_hash = encode(sha256(convert_to(content, 'UTF8')), 'hex') on those rows.";
  const addIndex = 'Restore the unique index on live rows of memory_documents, as a new store of the same kind has it.';
  const noUndo = 'Those changes cannot be undone; "cems restore" still works.';
  const kinds: [count: number, noun: string, fault: string, remedy: string][] = [
    [badChunks, 'memory', 'with missing or outdated chunks', reindex],
    [faults.zeroVectors, 'memory', 'with a zero vector', reindex],
    [faults.wrongHashes, 'memory', 'whose content_hash is not that of its text', rehash],
    [faults.twins, 'live memory', 'with the very text of another', addIndex],
    [faults.brokenJournal, 'journal entry', 'without its steps', noUndo],
  ];
  const found = kinds.flatMap(([count, noun, fault, remedy]) =>
    count > 0 ? problem('integrity', `${counted(count, noun)} ${fault}`, remedy) : [],
  );
  return found.length > 0 ? found : [ok('integrity', 'hashes, chunks, vectors and the journal are sound')];
}
