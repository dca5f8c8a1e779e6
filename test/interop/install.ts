// The real clients go into a folder of their own, and never among the project's dependencies.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const PYTHON = [
  'mem0ai==2.2.1',
  'spacy==3.8.21',
  'langgraph-checkpoint-postgres==3.3.1',
  'langmem==0.0.30',
  // LangMem imports it without declaring it.
  'orjson==3.13.0',
  'langchain-postgres==0.0.19',
  'langchain-openai==1.8.11',
  'psycopg[binary,pool]==3.3.11',
];
const JAVASCRIPT = [
  'mem0ai@3.3.1',
  'better-sqlite3@13.3.0',
  'compromise@14.21.0',
  'natural@8.2.6',
  'pg@8.23.1',
  '@langchain/langgraph-checkpoint-postgres@1.2.0',
  '@langchain/langgraph-checkpoint@1.2.3',
  '@langchain/core@1.5.7',
  '@langchain/openai@1.9.1',
];
/** PyPI does not have it. */
const SPACY_MODEL = ['spacy-model-en_core_web_sm=3.8.0'];

const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { maxBuffer: 2 ** 26 });

/** The list is written last, so a folder that was left half made, or made for other versions, is made again. */
async function unlessPresent(folder: string, packages: string[], make: () => Promise<unknown>) {
  const list = `${folder}.txt`;
  if (existsSync(folder) && existsSync(list) && readFileSync(list, 'utf8') === packages.join('\n')) return;
  console.log(`Installing in ${folder}: ${packages.join(' ')}`);
  for (const path of [list, folder]) rmSync(path, { recursive: true, force: true });
  await make();
  writeFileSync(list, packages.join('\n'));
}

export async function install(cache: string) {
  const [venv, javascript, model] = ['python', 'javascript', 'spacy'].map((name) => join(cache, `cems-${name}`));
  const python = join(venv, 'bin', 'python');
  mkdirSync(cache, { recursive: true });
  await unlessPresent(venv, PYTHON, async () => {
    await run('python3', '-m', 'venv', venv);
    await run(python, '-m', 'pip', 'install', '--quiet', ...PYTHON);
  });
  // No scripts: better-sqlite3's would fetch a binary. mem0 imports it, but uses it only for its history.
  await unlessPresent(javascript, JAVASCRIPT, () =>
    run(
      'npm',
      'install',
      '--prefix',
      javascript,
      '--ignore-scripts',
      '--legacy-peer-deps',
      '--no-audit',
      ...JAVASCRIPT,
    ),
  );
  await unlessPresent(model, SPACY_MODEL, () =>
    run(
      'micromamba',
      'create',
      '-qy',
      '-p',
      model,
      '--override-channels',
      '-c',
      'conda-forge',
      '--no-deps',
      ...SPACY_MODEL,
    ),
  ).catch((error) => console.log(`spaCy's English model could not be installed with micromamba: ${error.message}`));
  return { python, javascript, spacyModel: folderOfModel(model) };
}

function folderOfModel(prefix: string) {
  const paths = existsSync(prefix) ? readdirSync(prefix, { recursive: true, encoding: 'utf8' }) : [];
  const found = paths.find((path) => path.endsWith('.dist-info'));
  return found && dirname(join(prefix, found));
}
