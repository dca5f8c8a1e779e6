import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as asc from 'assemblyscript/asc';
import { build } from 'esbuild';

// Bundled, a command loads a few files instead of several hundred, which is most of its start-up time.
rmSync('dist', { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  metafile: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  // Its other build requires its parts in a way that a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // These load files from their own folders. pg-native is an unused option of pg.
  external: ['@electric-sql/*', 'fs-native-extensions', 'pg-native'],
  banner: {
    js: "import { createRequire as createBundleRequire } from 'node:module'; const require = createBundleRequire(import.meta.url);",
  },
}).catch((error) => (error.errors ? process.exit(1) : Promise.reject(error))); // esbuild has printed its own errors.

const KERNEL = '--outFile dist/kernel.wasm -O3 --enable simd --runtime stub --importMemory --noExportMemory';
const { error } = await asc.main(['src/pairs/assembly/kernel.ts', ...KERNEL.split(' ')], { stderr: process.stderr });
if (error) process.exit(1);

// The local embedder's runtime loads these from its own folder.
for (const file of ['ort-wasm-simd-threaded.mjs', 'ort-wasm-simd-threaded.wasm'])
  copyFileSync(`node_modules/onnxruntime-web/dist/${file}`, `dist/${file}`);

const NOTICE = /^(?!node_modules)(.*\/)?(licen[cs]e|notice)(-\w+)?(\.md|\.txt)?$/i;
const bundled = Object.keys(metafile.inputs).flatMap(
  (file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const notices = [...new Set(bundled)].sort().map((folder) => {
  const read = (file: string) => readFileSync(`${folder}/${file}`, 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => NOTICE.test(file));
  // A few packages have their licence only in the README.
  return [`==== ${name} ${version} (${license})`, ...(files.length > 0 ? files : ['README.md']).map(read)].join('\n\n');
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join('\n\n'));
