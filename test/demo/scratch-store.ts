import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import chalk from 'chalk';
import { sampleLines } from '../../src/demo/sample.ts';

/**
 * An empty folder under .scratch that holds the sample, and a script that is cems on a store in it. An empty setting
 * overrides any settings file, so the script reaches neither the user's own store nor their monitoring.
 */
export function scratchStore(name: string, script: string, settings: Record<string, string> = {}) {
  process.chdir(fileURLToPath(new URL('../..', import.meta.url)));
  const folder = `.scratch/${name}`;
  const [sample, command] = [`${folder}/sample.jsonl`, `.scratch/${script}`];
  const all = { CEMS_DATABASE_URL: '', CEMS_HEALTHCHECK_URL: '', CEMS_METRICS_FILE: '', ...settings };
  const lines = [
    '#!/bin/sh',
    `# cems, on the scratch store in ${folder}.`,
    'here=$(cd "$(dirname "$0")" && pwd)',
    `export CEMS_DATA_DIR="$here/${name}"`,
    ...Object.entries(all).map(([setting, value]) => `export ${setting}="${value}"`),
    'exec node "$here/../bin/cems.js" "$@"\n',
  ];
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(command, lines.join('\n'), { mode: 0o755 });
  writeFileSync(sample, sampleLines().join(''));

  /** Shows a command and its output. */
  async function cems(line: string, env: Record<string, string> = {}) {
    const assignments = Object.entries(env).map(([setting, value]) => `${setting}=${value} `);
    console.log(chalk.bold(`\n$ ${assignments.join('')}${command} ${line}`));
    const child = spawn(command, line.split(' '), { stdio: 'inherit', env: { ...process.env, ...env } });
    const [code] = await once(child, 'close');
    if (code !== 0) process.exit(code ?? 1);
  }

  async function lastRun() {
    const [run] = JSON.parse(await text(spawn(command, ['runs', '--json']).stdout)).runs;
    return { id: run.id.slice(0, 8), results: run.results };
  }

  return { sample, command, cems, lastRun };
}
