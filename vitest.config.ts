import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** Until it has timed them, Vitest starts with the largest files. These are small, and would keep one worker late. */
const SLOW = /\/(year|model-based|demo|migrations|folder-lock|scrub)\.test/;

/** These mock a module, which has no effect on the modules that a worker has loaded already. */
const MOCKING = ['test/sources/file-appends.test.ts'];

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    projects: [
      // A worker keeps its modules, its compiled PostgreSQL and its stores from one file to the next.
      {
        extends: true,
        test: { name: 'shared', include: ['test/**/*.test.ts'], exclude: MOCKING, isolate: false, globalSetup: [] },
      },
      { extends: true, test: { name: 'isolated', include: MOCKING, globalSetup: [] } },
    ],
    execArgv: ['--max-semi-space-size=32'],
    sequence: { sequencer: SlowFirst },
    // Every core helps, but each worker holds a PostgreSQL in memory.
    maxWorkers: Math.min(availableParallelism(), 6),
    // Commands that run in a worker must not take on the colours of the developer's terminal.
    env: { NO_COLOR: '1' },
    // Tests run real databases and processes, often on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
