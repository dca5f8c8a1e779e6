import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { openStore } from '../../src/store/db/open-store.ts';
import { createDatabase, dropAll, serverUrl } from './database.ts';
import { AS_NEW_SERVER, SERVER_UPGRADE, serverSchema } from './server-schema.ts';
import { providerEnv, settingsFrom } from './settings.ts';
import { startProvider } from './simulated-provider.ts';
import { WIDTH } from './vectors.ts';

/** Creating a database is slow and copying one is quick, so each shape is made once. */
export default async function setup(project) {
  // This process is done with PostgreSQL before optimising its WebAssembly would pay.
  setFlagsFromString('--wasm-tiering-budget=2000000000');
  const empty = await createDatabase();
  await empty.execute('select 1');
  if (!serverUrl) lighten(join(empty.name, 'pgdata'));
  const server = await createDatabase(empty.name);
  await server.execute(serverSchema({ width: WIDTH }));
  const upgraded = await createDatabase(server.name);
  await upgraded.execute(SERVER_UPGRADE);
  const latest = await createDatabase(upgraded.name);
  await latest.execute(AS_NEW_SERVER);
  const older = await createDatabase(empty.name);
  await older.execute(serverSchema({ width: WIDTH, older: true }));

  const own = await createDatabase(empty.name);
  const provider = await startProvider({ width: WIDTH });
  const store = await openStore(settingsFrom({ ...own.env, ...providerEnv(provider) }), { create: true });
  await store.close();
  await provider.close();

  const templates = Object.entries({ empty, own, server, upgraded, latest, older });
  project.provide('templates', Object.fromEntries(templates.map(([shape, { name }]) => [shape, name])));
  return dropAll;
}

/** Each opening clears the whole page cache and visits every file, two thirds of which are PostgreSQL's two templates. */
function lighten(dataDir) {
  appendFileSync(join(dataDir, 'postgresql.conf'), 'shared_buffers = 8MB\n');
  for (const template of ['base/1', 'base/4']) rmSync(join(dataDir, template), { recursive: true });
}
