// npm run interop -- [--cache FOLDER] [--only TEXT]: cems beside the real mem0, LangGraph and LangChain clients.
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { serverUrl } from '../support/database.ts';
import { checkEdits } from './checks/edits.ts';
import { checkErasure } from './checks/erasure.ts';
import { checkMerging } from './checks/merging.ts';
import { checkReset } from './checks/reset.ts';
import { checkSwitchingModel } from './checks/switch-model.ts';
import { checkUndo } from './checks/undo.ts';
import { CLIENTS } from './clients.ts';
import { install } from './install.ts';
import { Report } from './report.ts';
import { Site } from './site.ts';

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const { cache, only } = parseArgs({
  options: {
    cache: { type: 'string', default: join(tmpdir(), 'cems-interop') },
    only: { type: 'string', default: '' },
  },
}).values;
if (!serverUrl)
  refuse('Set CEMS_TEST_DATABASE_URL to a PostgreSQL server with pgvector where databases may be created.');
const clients = CLIENTS.filter(({ name }) => name.toLowerCase().includes(only.toLowerCase()));
if (clients.length === 0) refuse(`--only matches none of: ${CLIENTS.map(({ name }) => name).join('; ')}.`);

const installed = await install(resolve(cache)).catch((error) => refuse(error.message));
const report = new Report();
for (const client of clients) {
  console.log(`\n${client.name}`);
  const site = new Site(client, installed);
  try {
    await site.open();
    await checkEdits(site, report);
    await checkUndo(site, report);
    const merged = await checkMerging(site, report);
    if (client.switchesModel) await checkSwitchingModel(site, report, merged);
    await checkErasure(site, report);
    await checkReset(site, report);
  } catch (error) {
    report.fail('the remaining checks could not be set up', error);
  } finally {
    await site.close();
  }
}
process.exitCode = report.finish();
