import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';

const MAIN = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
export const BIN = fileURLToPath(new URL('../../bin/cems.js', import.meta.url));

/** Node's arguments. A test's process ends before optimising PostgreSQL's WebAssembly would pay. */
export const PROGRAM = ['--liftoff-only', BIN];

/** A folder that is removed when the test ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'cems-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The lowest-ranking settings file is outside the home folder, so an empty one is put ahead of it. */
function asHome(folder) {
  mkdirSync(join(folder, '.config/cems'), { recursive: true });
  writeFileSync(join(folder, '.config/cems/env'), '', { flag: 'a' });
  return { HOME: folder };
}

/** Starts the built program with only the given environment, in an empty home folder. */
export function startCems(args, { env = {}, input = '', cwd = scratchFolder() } = {}) {
  const child = spawn(process.execPath, [...PROGRAM, ...args], { cwd, env: { ...asHome(cwd), ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  // A command that fails early closes its input unread.
  child.stdin.on('error', () => {}).end(input);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const finished = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  return { child, finished };
}

export const runCems = (args, options?) => startCems(args, options).finished;

let calls = 0;

/**
 * Runs src/cli/main.ts in this process, which takes on the command's arguments, environment, folder and output for the
 * while. Use `runCems` for signals, input, colours and commands that overlap.
 */
export async function callCems(args, { env = {}, cwd = scratchFolder() } = {}) {
  expect(process.argv[1], 'only one command at a time').not.toBe(BIN);
  const before = { argv: process.argv, env: { ...process.env }, cwd: process.cwd() };
  const listeners = ['SIGINT', 'SIGTERM'].map((signal) => [signal, process.listeners(signal)]);
  const output = { stdout: '', stderr: '' };
  const streams = Object.keys(output).map((name) => {
    const write = (text, _, done) => {
      output[name] += text;
      done();
    };
    return vi.spyOn(process, name, 'get').mockReturnValue(new Writable({ write }));
  });
  try {
    become({ argv: [process.execPath, BIN, ...args], env: { ...asHome(cwd), ...env }, cwd });
    // A module runs once for each address.
    await import(/* @vite-ignore */ `${MAIN}?call=${++calls}`);
    return { code: process.exitCode ?? 0, ...output };
  } finally {
    become(before);
    for (const stream of streams) stream.mockRestore();
    for (const [signal, kept] of listeners)
      for (const listener of process.listeners(signal)) if (!kept.includes(listener)) process.off(signal, listener);
  }
}

function become({ argv, env, cwd }) {
  Object.assign(process, { argv, exitCode: undefined });
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** The one JSON document of a command that must have succeeded. */
export function jsonOf({ code, stdout, stderr }) {
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Bad input gets the right exit code and a message that matches every pattern, and never a stack trace. */
export function expectFailure({ code, stderr }, expectedCode, ...patterns) {
  expect(code, stderr).toBe(expectedCode);
  for (const pattern of patterns) expect(stderr).toMatch(pattern);
  expect(stderr).not.toMatch(/^\s+at .*:\d+/m);
}
