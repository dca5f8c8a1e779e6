import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const PATIENCE = 120_000;

/** Starts a client with no environment but this, so that it sees none of the developer's keys, URLs or tracing. */
export function startDriver([file, ...args]: string[], installed, folder: string, settings: Record<string, string>) {
  const env = {
    ...settings,
    HOME: folder,
    MEM0_DIR: folder,
    MEM0_TELEMETRY: 'false',
    LANGSMITH_TRACING: 'false',
    OPENAI_API_KEY: 'unused',
    OPENAI_BASE_URL: settings.EMBEDDING_URL,
    PACKAGES: installed.javascript,
    PYTHONPATH: installed.spacyModel,
  };
  const [program, ...flags] = file.endsWith('.py') ? [installed.python, '-B', '-X', 'utf8'] : [process.execPath];
  const path = fileURLToPath(new URL(`drivers/${file}`, import.meta.url));
  const child = spawn(program, [...flags, path, ...args], { cwd: folder, env });
  const closed = once(child, 'close');
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  // A driver that has died is reported by the call that gets no reply.
  child.stdin.on('error', () => {});

  return {
    async call(name: string, ...values: unknown[]) {
      child.stdin.write(`${JSON.stringify([name, ...values])}\n`);
      const timer = setTimeout(() => child.kill('SIGKILL'), PATIENCE);
      const { value, done } = await replies.next().finally(() => clearTimeout(timer));
      if (done) {
        await closed;
        throw new Error(`${file} died or hung in ${name}:\n${log.slice(-2000)}`);
      }
      const { result, error } = JSON.parse(value);
      if (error) throw new Error(`The client's ${name} failed: ${error}`);
      return result;
    },
    async stop() {
      child.kill('SIGKILL');
      await closed;
    },
  };
}
