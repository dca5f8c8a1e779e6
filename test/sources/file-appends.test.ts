import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { recoverRewrite, rewriteInPlace } from '../../src/sources/files/rewrite-in-place.ts';
import { scratchFolder } from '../support/cli.ts';
import { markdownFile } from './file-site.ts';
import { describeSites, SWEEP } from './site.ts';
import { COPY, OTHER } from './texts.ts';

/** `beforeCall(name)` runs before each call that changes a file or flushes one. */
const faults = vi.hoisted(() => ({ beforeCall: undefined }));

vi.mock('node:fs', async (importOriginal) => {
  const actual = await importOriginal();
  const names = ['writeFileSync', 'appendFileSync', 'renameSync', 'writeSync', 'fsyncSync', 'ftruncateSync', 'rmSync'];
  const intercept =
    (name) =>
    (...args) => {
      faults.beforeCall?.(name);
      return actual[name](...args);
    };
  return { ...actual, ...Object.fromEntries(names.map((name) => [name, intercept(name)])) };
});

const { appendFileSync, writeFileSync } = await vi.importActual('node:fs');

afterEach(() => {
  faults.beforeCall = undefined;
});

const PROSE = `${'A line of prose that is no list item.\n'.repeat(13_500)}\n`;
const ITEM = `- ${COPY}\n`;
const [LONG, SHORT] = [`${PROSE}${ITEM}${ITEM}- ${OTHER}\n`, `${PROSE}${ITEM}- ${OTHER}\n`];
const APPENDED = '- Appended by the agent.\n';

function createFile(text) {
  const path = join(scratchFolder(), 'MEMORY.md');
  writeFileSync(path, text);
  return path;
}

const readFile = (path) => fs.readFileSync(path, 'utf8');
const abbreviate = (text) => text.replace(PROSE, '<prose>');

/** Runs `action` before the call with index `callIndex`. Returns a function that tells whether it ran. */
function injectAtCall(callIndex, action) {
  let callCount = 0;
  faults.beforeCall = (name) => callCount++ === callIndex && action(name);
  return () => callCount > callIndex;
}

function killProcess() {
  throw new Error('killed');
}

describe.each([
  ['shrinks', LONG, SHORT],
  ['grows', SHORT, LONG],
  ['loses its last line', SHORT + APPENDED, SHORT],
])('a rewrite by which a 500 kB file %s', (_, original, replacement) => {
  test('keeps a line appended before any of its system calls but the one that changes the size', () => {
    const results = new Set();
    for (let callIndex = 0, wasInjected = () => true; wasInjected(); callIndex++) {
      const path = createFile(original);
      let appended = '';
      wasInjected = injectAtCall(callIndex, (name) => {
        appended = ['ftruncateSync', 'appendFileSync'].includes(name) ? '' : APPENDED;
        appendFileSync(path, appended);
      });

      const isWritten = rewriteInPlace(path, original, replacement);

      expect(abbreviate(readFile(path))).toBe(abbreviate((isWritten ? replacement : original) + appended));
      if (appended) results.add(isWritten);
    }
    expect(results).toContain(true);
  });

  test('is completed or absent after a kill before any system call, and keeps a line appended since', () => {
    const results = new Set();
    for (let callIndex = 0; ; callIndex++) {
      const path = createFile(original);
      const wasInjected = injectAtCall(callIndex, killProcess);
      try {
        rewriteInPlace(path, original, replacement);
      } catch (error) {
        expect(error.message).toBe('killed');
      }
      faults.beforeCall = undefined;
      if (!wasInjected()) break;
      expect([original, replacement].map((text) => abbreviate(text).trimEnd())).toContain(
        abbreviate(readFile(path)).trimEnd(),
      );
      appendFileSync(path, APPENDED);

      recoverRewrite(path);

      results.add(abbreviate(readFile(path)));
      expect(fs.readdirSync(dirname(path))).not.toContain('.MEMORY.md.cems-rewrite');
    }
    expect(results).toEqual(new Set([original, replacement].map((text) => abbreviate(text + APPENDED))));
  });
});

describe('recovery from a kill during the overwrite', () => {
  const [original, replacement] = [ITEM + SHORT, SHORT];

  function interruptRewrite() {
    const path = createFile(original);
    faults.beforeCall = (name) => name === 'writeSync' && killProcess();
    expect(() => rewriteInPlace(path, original, replacement)).toThrow('killed');
    faults.beforeCall = undefined;
    return path;
  }

  test('completes a partly written file', () => {
    const path = interruptRewrite();
    writeFileSync(path, replacement.slice(0, 8192), { flag: 'r+' });
    appendFileSync(path, APPENDED);

    expect(recoverRewrite(path)).toBe(true);
    expect(abbreviate(readFile(path))).toBe(abbreviate(replacement + APPENDED));
  });

  test('leaves a file that was edited since', () => {
    const path = interruptRewrite();
    writeFileSync(path, APPENDED + original);

    expect(recoverRewrite(path)).toBe(false);
    expect(abbreviate(readFile(path))).toBe(abbreviate(APPENDED + original));
    expect(fs.readdirSync(dirname(path))).toEqual(['MEMORY.md']);
  });
});

/** Appends numbered lines in a tight loop from when its standard input has data, and prints nothing but "ready". */
const APPENDER = `
  const fs = require('node:fs');
  const [path, mode, lineCount] = process.argv.slice(1);
  const target = mode === 'held' ? fs.openSync(path, 'a') : path;
  console.log('ready');
  fs.readSync(0, Buffer.alloc(1));
  for (let index = 0; index < lineCount; index++) fs.appendFileSync(target, '- Line ' + index + '\\n');`;

test.each(['held', 'reopened'])('a second process loses no line through a %s descriptor', async (mode) => {
  const [path, lineCount] = [createFile(LONG), 20_000];
  const appender = spawn(process.execPath, ['--input-type=commonjs', '-e', APPENDER, path, mode, String(lineCount)]);
  onTestFinished(() => void appender.kill());
  await once(appender.stdout, 'data');
  faults.beforeCall = (name) => {
    if (name !== 'writeSync') return;
    faults.beforeCall = undefined;
    appender.stdin.end('x');
    while (fs.statSync(path).size === LONG.length);
  };

  expect(rewriteInPlace(path, LONG, SHORT)).toBe(true);
  await once(appender, 'close');

  const lines = Array.from({ length: lineCount }, (_, index) => `- Line ${index}\n`).join('');
  expect(abbreviate(readFile(path)).replace(/^ +\n/m, '')).toBe(abbreviate(SHORT + lines));
});

describeSites('appends to a source file', [markdownFile], (site) => {
  test('a descriptor opened before a run and its undo still appends to the file', async () => {
    site.write(LONG);
    const descriptor = fs.openSync(site.path, 'a');
    onTestFinished(() => fs.closeSync(descriptor));

    const { run_id } = await site.sweep();
    appendFileSync(descriptor, APPENDED);
    expect(abbreviate(site.read())).toBe(abbreviate(SHORT + APPENDED));

    await site.json(['undo', run_id]);
    appendFileSync(descriptor, '- One more.\n');
    expect(abbreviate(site.read())).toBe(abbreviate(`${LONG}${APPENDED}- One more.\n`));
  });

  test('the next command completes an interrupted rewrite, which can then be undone', async () => {
    site.write(LONG);
    faults.beforeCall = (name) => name === 'ftruncateSync' && killProcess();
    const { run_id } = JSON.parse((await site.cems([...SWEEP, '--json'])).stdout);
    faults.beforeCall = undefined;
    expect(site.read()).toHaveLength(LONG.length);
    appendFileSync(site.path, APPENDED);

    await site.json(['status']);
    expect(abbreviate(site.read())).toBe(abbreviate(SHORT + APPENDED));
    expect((await site.dump())[1]).toEqual(['CLAUDE.md']);

    await site.json(['undo', run_id]);
    expect(abbreviate(site.read())).toBe(abbreviate(LONG + APPENDED));
  });
});
