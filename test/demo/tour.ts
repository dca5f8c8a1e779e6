/** `npm run tour`: all five jobs, their flags and undo, against the tests' simulated provider. */
import chalk from 'chalk';
import { SETTING_NAMES } from '../../src/settings/schema.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { scratchStore } from './scratch-store.ts';

const provider = await startProvider({ width: 384 });
const { sample, command, cems, lastRun } = scratchStore('tour', 'cems-tour', {
  // No key, provider or threshold of the user's own may reach the tour.
  ...Object.fromEntries(SETTING_NAMES.filter((name) => name !== 'CEMS_DATA_DIR').map((name) => [name, ''])),
  OPENAI_BASE_URL: provider.url,
  CEMS_LLM_MODEL: 'simulated-chat',
  CEMS_EMBEDDING_MODEL: `\${TOUR_EMBEDDER:-simulated-embedder}`,
});

const say = (text: string) => console.log(chalk.cyan(`\n# ${text}`));

say('The provider of this tour is SIMULATED: it counts words, and understands none. cems itself is the real one.');
await cems(`import ${sample}`);

say('Consolidation merges duplicates and records conflicts. --full-sweep takes all ages; --limit and --offset page.');
await cems('maintenance --job consolidation --full-sweep --limit 100');
await cems(`maintenance --job consolidation --full-sweep --offset ${(await lastRun()).results.next_offset}`);
await cems('conflicts --limit 2');

say('A nightly run then has nothing to pay for.');
await cems('maintenance --job consolidation');

say('Reconciliation looks further, and lets a newer fact replace an older one.');
await cems('maintenance --job reconcile --verbose');

say("Reflection condenses a project's observations.");
await cems('maintenance --job reflect --verbose');
say('Any run can be taken back.');
await cems(`undo ${(await lastRun()).id}`);

say('Summarization sums up old memories, then prunes the stale ones. With --hard they are deleted for good.');
await cems('maintenance --job summarization --hard');

say('Reindex moves the store to another embedding model, and back.');
await cems('maintenance --job reindex', { TOUR_EMBEDDER: 'another-simulated-embedder' });
await cems('maintenance --job reindex');
await cems('status');

if (process.argv.includes('--stay')) {
  say(`The simulated provider keeps running at ${provider.url}. Ctrl-C stops it. In another terminal, try:`);
  console.log(`  ${command} maintenance --job all --full-sweep --dry-run`);
} else {
  say('To keep the simulated provider running and type commands yourself: npm run tour -- --stay');
  await provider.close();
}
