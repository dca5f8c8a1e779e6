import { timeEveryCommand } from '../every-command.ts';
import type { Figure, Scenario } from '../scenario.ts';
import { SOURCE_NAMES, type SourceName, withSource } from '../sources.ts';

const refusedOn = (name: SourceName) => [
  'add',
  'import',
  ...(name === 'mem0' || name === 'langgraph' ? [] : ['reflect', 'summarization']),
];

export const sources: Scenario = {
  title: 'every command, endpoint and tool on each source, with 1,000 memories and 10,000; no provider latency',
  long: true,
  async run() {
    const all: Figure[] = [];
    for (const name of process.env.CEMS_BENCH_SOURCES?.split(',') ?? SOURCE_NAMES) {
      const { figures } = await timeEveryCommand(
        (workload, use) => withSource(name, workload, {}, use),
        refusedOn(name),
      );
      all.push({ name: `On ${name}:`, value: '' }, ...figures);
    }
    return all;
  },
};
