import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { shellWord } from '../shell-word.ts';
import { sampleLines } from './sample.ts';

/** A new folder that holds the sample, and a script that runs `cems` on a store in that folder. */
export function createScratchStore(cems: string[]) {
  const folder = mkdtempSync(resolve(tmpdir(), 'cems-demo-'));
  const [file, script] = [join(folder, 'sample.jsonl'), join(folder, 'cems')];
  // An empty variable overrides any settings file, which keeps the user's own store and monitoring out of reach.
  const env = {
    CEMS_DATA_DIR: folder,
    CEMS_DATABASE_URL: '',
    CEMS_SOURCE: '',
    CEMS_HEALTHCHECK_URL: '',
    CEMS_METRICS_FILE: '',
  };
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}\n`);
  writeFileSync(script, `#!/bin/sh\n${exports.join('')}exec ${cems.map(shellWord).join(' ')} "$@"\n`, { mode: 0o700 });
  writeFileSync(file, sampleLines().join(''));
  return { folder, file, env, command: shellWord(script) };
}
