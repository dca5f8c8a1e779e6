import { DefaultQueryExecutor } from 'kysely';
import { vi } from 'vitest';

/**
 * Runs `command` in this process, and fails each of its SQL statements after the first `statementCount`, as if it had been
 * killed there. Returns whether it got that far.
 */
export async function failAfterStatements(statementCount, command) {
  const { executeQuery } = DefaultQueryExecutor.prototype;
  let executedCount = 0;
  const spy = vi.spyOn(DefaultQueryExecutor.prototype, 'executeQuery').mockImplementation(function (...parameters) {
    return ++executedCount > statementCount
      ? Promise.reject(new Error('Connection terminated'))
      : executeQuery.apply(this, parameters);
  });
  await command().finally(() => spy.mockRestore());
  return executedCount > statementCount;
}
