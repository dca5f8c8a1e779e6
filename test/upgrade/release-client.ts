import { execFile } from 'node:child_process';
import { resolve } from 'node:path';
import { promisify } from 'node:util';

/** Runs the CLI of a built checkout, with `env` as its whole environment and no settings file. */
export function createReleaseClient(checkout, env) {
  async function runCommand(args, input = '') {
    const argv = [resolve(checkout, 'bin/cems.js'), ...args, '--config', '/dev/null'];
    const execution = promisify(execFile)(process.execPath, argv, { env });
    execution.child.stdin.end(input);
    return (await execution).stdout;
  }
  return {
    runCommand,
    runJsonCommand: async (...args) => JSON.parse(await runCommand([...args, '--json'])),
    importDocument: (document) => runCommand(['import', '-'], JSON.stringify(document)),
  };
}
