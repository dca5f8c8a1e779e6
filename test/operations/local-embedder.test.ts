import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { localEmbedder } from '../../src/models/local/local-embedder.ts';
import { modelFile } from '../../src/models/local/model-files.ts';
import { dot } from '../../src/rules/vectors.ts';
import { expectFailure, jsonOf, runCems, scratchFolder } from '../support/cli.ts';
import { settingsFrom } from '../support/settings.ts';

const FILE = { url: 'org/model/weights.bin', bytes: 7, sha256: createHash('sha256').update('weights').digest('hex') };

async function startHub(body, status = 200) {
  const hub = { requests: 0 };
  const server = createServer((_, reply) => hub.requests++ >= 0 && reply.writeHead(status).end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(hub, { url: `http://127.0.0.1:${server.address().port}` });
}

test('a file is downloaded once, and refused if it is changed later', async () => {
  const [hub, folder] = [await startHub('weights'), scratchFolder()];
  for (let use = 0; use < 2; use++) expect(String(await modelFile(FILE, folder, hub.url))).toBe('weights');
  expect(hub.requests).toBe(1);

  writeFileSync(join(folder, 'weights.bin'), 'weighty');
  await expect(modelFile(FILE, folder, hub.url)).rejects.toThrow(/does not have the checksum/);
});

test.each([
  ['weighty', 200, /another checksum/],
  ['', 404, /HTTP 404.*CEMS_MODEL_DIR/],
])('a download of %j with status %d is not kept', async (body, status, message) => {
  const [hub, folder] = [await startHub(body, status), scratchFolder()];
  await expect(modelFile(FILE, folder, hub.url)).rejects.toThrow(message);
  expect(readdirSync(folder)).toEqual([]);
});

test('texts in a script that the model cannot read are compared by their wording, without it', async () => {
  const hub = await startHub('', 404);
  const embedder = localEmbedder(settingsFrom({ HF_ENDPOINT: hub.url, CEMS_MODEL_DIR: scratchFolder() }));
  for (const texts of [
    ['我喜欢喝咖啡', '鼹鼠饕餮龃龉'],
    ['ฉันชอบกาแฟ', 'พรุ่งนี้ฝนตก'],
    ['Я люблю кофе', 'Сервер упал вчера'],
    ['😀', '🚀'],
    ['Use 鼹鼠饕餮', 'Use 魑魅魍魉'],
  ]) {
    const [a, b, again] = await embedder.embed([...texts, texts[0]]);
    expect(dot(a, b), texts[0]).toBeLessThan(0.6);
    expect(dot(a, again)).toBeCloseTo(1);
  }
  expect(hub.requests).toBe(0);
});

test('a command that embeds nothing does not fetch the model, and one that cannot says so', async () => {
  const [hub, cwd] = [await startHub('', 404), scratchFolder()];
  const env = { CEMS_EMBEDDING_MODEL: 'local', HF_ENDPOINT: hub.url };
  writeFileSync(join(cwd, 'a.md'), '- A rule.\n');

  jsonOf(await runCems(['schedule', 'cron', '--json'], { cwd, env }));
  expect(hub.requests).toBe(0);
  expectFailure(await runCems(['audit', '--source', 'file:a.md'], { cwd, env }), 1, /local embedder needs .*HTTP 404/);
});

// `.ci/run` names a folder, into which the model is downloaded.
describe.runIf(process.env.CEMS_TEST_MODEL_DIR)('the real model', () => {
  test('pairs a paraphrase that shares no word, and no other', async () => {
    const cwd = scratchFolder();
    const rules = [
      'The physician purchased an automobile.',
      'A doctor bought a car.',
      'The office closes at noon.',
      'word '.repeat(900),
    ];
    writeFileSync(join(cwd, 'a.md'), rules.map((rule) => `- ${rule}\n`).join(''));
    const network = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => /proxy$|^NODE_EXTRA_CA|^HF_ENDPOINT/i.test(name)),
    );
    const pairsBy = async (CEMS_EMBEDDING_MODEL) => {
      const env = {
        ...network,
        CEMS_EMBEDDING_MODEL,
        CEMS_MODEL_DIR: process.env.CEMS_TEST_MODEL_DIR,
      };
      return jsonOf(await runCems(['audit', '--source', 'file:a.md', '--json'], { cwd, env })).similar_pairs;
    };

    expect([await pairsBy('local'), await pairsBy('')]).toEqual([1, 0]);
  });
});
