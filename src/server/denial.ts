import { CemsError, EXIT, messageOf, NotFoundError, Refusal, UsageError } from '../errors.ts';

/** A request that is refused before any work is done. */
export class Denial extends CemsError {
  constructor(
    readonly status: 401 | 403 | 413 | 421 | 429,
    message: string,
  ) {
    super(message);
  }
}

export const statusOfExitCode = (code: number) =>
  code === EXIT.done || code === EXIT.workLeft ? 200 : code === EXIT.locked || code === EXIT.terminated ? 503 : 500;

export function statusOf(error: unknown) {
  if (error instanceof Denial) return error.status;
  if (error instanceof NotFoundError) return 404;
  if (error instanceof UsageError || error instanceof Refusal) return 400;
  return error instanceof CemsError && statusOfExitCode(error.exitCode) !== 500 ? 503 : 500;
}

/** Only the messages that cems wrote are known to contain no secret. Any other goes to the log. */
export function failureOf(error: unknown, log: (text: string) => void) {
  if (statusOf(error) === 500) log(messageOf(error));
  return { success: false, error: error instanceof CemsError ? error.message : "cems failed. See the server's log." };
}
