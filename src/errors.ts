/** Every exit code that cems gives. */
export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  workLeft: 3,
  locked: 75,
  interrupted: 130,
  terminated: 143,
} as const;

/** A failure whose message names the cause and the remedy, and is safe to show. */
export class CemsError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.failed,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export class UsageError extends CemsError {
  constructor(message: string) {
    super(message, EXIT.usage);
  }
}

export class NotFoundError extends UsageError {}

/** A well-formed request that the state of the store does not allow. */
export class Refusal extends CemsError {}

export function messageOf(error: unknown): string {
  // A connection refused on both IPv4 and IPv6 has no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

export const exitCodeOf = (error: unknown): number => (error instanceof CemsError ? error.exitCode : EXIT.failed);

/** The SQLSTATE or system error code, where there is one. */
export const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code ?? '');
