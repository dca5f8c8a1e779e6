import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { jsonLines } from '../support/files.ts';
import { startProvider } from '../support/simulated-provider.ts';
import { seed } from './seed.ts';
import { type Servers, withServers } from './servers.ts';
import { createStore } from './store.ts';
import { oracle } from './workload/oracle.ts';
import { WIDTH } from './workload/vectors.ts';
import type { Workload } from './workload/workload.ts';

export const CEMS = fileURLToPath(new URL('../../bin/cems.js', import.meta.url));

const PRINT_PEAK = `--import=data:text/javascript,process.on('exit',()=>console.error('peak '+process.resourceUsage().maxRSS))`;

export type Rig = Awaited<ReturnType<typeof createRig>>;

interface Options {
  latency?: boolean;
  /** False leaves out the search indexes. An embedded store never has them, since nothing but cems searches it. */
  indexed?: boolean;
  /** Where the store's files go. */
  disk?: string;
}

/**
 * Gives `measure` a store, a simulated provider and ways to time `cems`, then cleans up. With a workload, the store holds
 * it and the provider knows what was planted. Without one, the database is empty and the provider counts words.
 */
export async function withRig<T>(workload: Workload | null, options: Options, measure: (rig: Rig) => Promise<T>) {
  const rig = await createRig(workload, options);
  const indexed = options.indexed !== false && 'CEMS_DATABASE_URL' in rig.store.env;
  try {
    if (workload) await rig.store.use((client) => seed(client, workload.memories, { indexed }));
    return await measure(rig);
  } finally {
    await rig.close();
  }
}

async function createRig(workload: Workload | null, { latency = false, disk }: Options) {
  const folder = mkdtempSync(join(disk ?? tmpdir(), 'cems-bench-'));
  const store = await createStore(folder, { inFolder: disk !== undefined });
  const provider = await startProvider(
    workload ? { width: WIDTH, latency, ...oracle(workload) } : { width: 384, latency },
  );
  // An empty file and a bare environment keep the caller's own settings out of the measurement.
  const config = join(folder, 'env');
  writeFileSync(config, '');

  const env = { HOME: folder, OPENAI_BASE_URL: provider.url, CEMS_MAX_TOKENS: '1000000000', ...store.env };

  /** Starts the program. `finished` times the whole process, from spawn to exit. */
  function start(args: string[], settings: Record<string, string> = {}) {
    provider.requests.length = 0;
    const started = performance.now();
    const child = spawn(process.execPath, [PRINT_PEAK, CEMS, ...args, '--json', '--config', config], {
      cwd: folder,
      env: { ...env, ...settings },
    });
    const finished = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
      ([stdout, stderr, [code, signal]]) => {
        const seconds = (performance.now() - started) / 1000;
        const megabytes = Number(/^peak (\d+)/m.exec(stderr)?.[1]) / 1024;
        return {
          seconds,
          megabytes,
          code,
          signal,
          stdout,
          stderr,
          requests: [...provider.requests],
          ...provider.usage,
        };
      },
    );
    return { child, finished };
  }

  /** Throws unless it exits 0. */
  async function cems(args: string[], settings: Record<string, string> = {}) {
    const result = await start(args, settings).finished;
    if (result.code !== 0)
      throw new Error(`cems ${args.join(' ')} exited ${result.code}: ${result.stderr}${result.stdout}`);
    return { ...result, report: JSON.parse(result.stdout) };
  }

  /** Writes records as JSON Lines, and gives the path. */
  function fileOf(records: object[]): string {
    writeFileSync(join(folder, 'memories.jsonl'), jsonLines(records));
    return join(folder, 'memories.jsonl');
  }

  const serve = <T>(use: (servers: Servers) => Promise<T>) => withServers([CEMS, '--config', config], env, use);

  /** A count from the database itself, whatever `cems` reported. */
  const countOf = (rows: string): Promise<number> =>
    store.use(async (client) => (await client.query(`select count(*)::int from ${rows}`)).rows[0].count);

  async function close() {
    await provider.close();
    await store.drop();
    rmSync(folder, { recursive: true });
  }

  return { env, fileOf, store, provider, start, cems, serve, countOf, close };
}
