import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { withStore, workOn } from '../engine/open.ts';
import type { Progress } from '../engine/request.ts';
import { CemsError, EXIT, exitCodeOf, messageOf } from '../errors.ts';
import { loadSettings, type Settings } from '../settings/load-settings.ts';
import type { OpenOptions } from '../store/db/open-store.ts';
import type { Context } from '../store/db/store.ts';
import { findUser } from '../store/memories/users.ts';
import { hang } from './render/layout.ts';
import { ProgressDisplay } from './render/progress.ts';
import { safeJson, safeLines } from './render/safe-text.ts';

export interface GlobalOptions {
  json?: boolean;
  quiet?: boolean;
  verbose?: boolean;
  config?: string;
  source?: string;
}

/** What a command has to say. Only `execute` prints it. */
export interface Result {
  /** The document for `--json`. Left out by a command that has written its own output. */
  data?: object;
  text?(): string;
  problems?: string[];
  exitCode?: number;
}

export interface Session {
  settings: Settings;
  signal: AbortSignal;
  progress: ProgressDisplay;
  /** Opens the store for as long as `use` takes, limited to one user if a name is given. */
  withContext<T>(use: (context: Context) => Promise<T>, options?: OpenOptions & { user?: string }): Promise<T>;
}

type Handler = (options: GlobalOptions, session: Session) => Promise<Result>;

export const whenAborted = async (signal: AbortSignal) => signal.aborted || once(signal, 'abort');

export async function execute(handler: Handler, options: GlobalOptions): Promise<void> {
  const progress = new ProgressDisplay(options);
  // A download may begin deep inside any command.
  const show = (update: unknown) => progress.show(update as Progress);
  subscribe('cems:progress', show);
  let result: Result;
  try {
    result = await handler(
      options,
      startSession(loadSettings({ configFile: options.config, source: options.source }), progress),
    );
  } catch (error) {
    const detail = options.verbose && !(error instanceof CemsError) && error instanceof Error ? error.stack : undefined;
    const [message, exitCode] = [messageOf(error), exitCodeOf(error)];
    result = { data: { error: message, exit_code: exitCode }, problems: [detail ?? message], exitCode };
  }
  unsubscribe('cems:progress', show);
  progress.stop();
  print(result, options);
}

export function startSession(settings: Settings, progress: ProgressDisplay): Session {
  const stop = new AbortController();
  for (const [name, exitCode] of Object.entries({ SIGINT: EXIT.interrupted, SIGTERM: EXIT.terminated })) {
    process.on(name, () => {
      if (stop.signal.aborted) process.exit(exitCode);
      const message = `Interrupted by ${name}. Every change made so far is whole; run again to finish.`;
      stop.abort(new CemsError(message, exitCode));
    });
  }
  const { signal } = stop;
  return {
    settings,
    signal,
    progress,
    withContext: (use, { user, ...options } = {}) =>
      withStore(settings, { signal, ...options }, async (store) => {
        signal.throwIfAborted();
        const userId = user === undefined ? undefined : (await findUser(store, user)).id;
        return workOn({ settings, store, userId }, use, progress.notice);
      }),
  };
}

function print({ data, text, problems = [], exitCode = EXIT.done }: Result, { json, quiet }: GlobalOptions): void {
  const success = exitCode === EXIT.done;
  if (json && data) process.stdout.write(`${safeJson({ success, ...data }, 2)}\n`);
  else if (text && !(quiet && success)) process.stdout.write(`${text()}\n`);
  if (!(quiet && success))
    for (const problem of problems.map(safeLines))
      process.stderr.write(`${process.stderr.isTTY ? hang('cems: ', problem) : `cems: ${problem}`}\n`);
  process.exitCode ||= exitCode;
}
