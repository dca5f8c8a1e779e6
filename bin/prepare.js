// Installs and builds whatever is missing or out of date. It is plain JavaScript because it may run on a bare clone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';

const read = (file) => (fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(file, 'utf8') : '');

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// For `npm install --global <git URL>`, npm 10 and 11 prepare their clone with a second npm, which inherits --global.
// That one installs no package in the clone, and puts a link to the clone where the first is about to unpack cems.
// Any entry in bundleDependencies makes the first wait for this step before it unpacks the dependencies in there.
const inGitClone = process.env._PACOTE_NO_PREPARE_ !== undefined;
const destination = join(process.env.npm_config_global_prefix ?? '', 'lib', 'node_modules', 'cems');
if (inGitClone && fs.existsSync(destination) && fs.realpathSync(destination) === process.cwd()) {
  fs.unlinkSync(destination);
  fs.mkdirSync(destination);
}

// An optional package is for one platform, so most are rightly absent.
const isMissing = ([folder, { version, optional }]) =>
  folder && !optional && JSON.parse(read(`${folder}/package.json`) || '{}').version !== version;
if (Object.entries(JSON.parse(read('package-lock.json')).packages).some(isMissing)) {
  run('npm ci --global=false --location=project --include=dev --ignore-scripts --no-audit --no-fund');
}

const sources = fs.readdirSync('src', { recursive: true }).map((file) => join('src', file));
const inputs = [...sources, 'build.ts', 'tsconfig.json', 'package.json', 'package-lock.json'];
const hash = inputs.reduce((sum, file) => sum.update(file).update(read(file)), createHash('sha256')).digest('hex');
if (read('dist/.source-hash') !== hash) {
  run('npm run -s build --global=false --location=project');
  fs.writeFileSync('dist/.source-hash', hash);
}
