import { withRig } from '../rig.ts';
import { count, exactly, runFigure, type Scenario } from '../scenario.ts';
import { addMemories } from '../seed.ts';
import { oracle } from '../workload/oracle.ts';
import { atCosine, direction } from '../workload/vectors.ts';
import { generateWorkload } from '../workload/workload.ts';

const RECONCILE = ['maintenance', '--job', 'reconcile'];
const [OLD, NEW] = [1000, 200];

export const reconciliation: Scenario = {
  title: `${count(OLD)} memories that each have five neighbours in its range, then ${NEW} new ones; simulated provider with latency`,
  run() {
    // Any two memories of one project score about 0.7, which is the costliest case.
    const memories = generateWorkload({ size: OLD + NEW }).memories.map((memory, index) => {
      const project = `project:acme/app-${index % 10}`;
      return { ...memory, project, vector: () => atCosine(direction(project), 0.84, memory.text) };
    });
    return withRig({ memories: memories.slice(0, OLD), pairs: [] }, {}, async ({ cems, store, provider }) => {
      Object.assign(provider, oracle({ memories, pairs: [] }));
      const first = await cems(RECONCILE);
      await store.use((client) => addMemories(client, memories.slice(OLD)));
      provider.latency = true;
      const night = await cems(RECONCILE);
      const again = await cems(RECONCILE);
      const tokensEach = ({ promptTokens, completionTokens }, size) =>
        count(Math.round((promptTokens + completionTokens) / size));
      return [
        runFigure('First run, without latency', first),
        { name: 'Tokens for each memory', value: tokensEach(first, OLD) },
        runFigure('A night', night),
        { name: 'Tokens for each new memory', value: tokensEach(night, NEW) },
        runFigure('An unchanged night', again),
        exactly('Its requests', again.requests.length, 0),
      ];
    });
  },
};
