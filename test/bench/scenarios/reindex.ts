import { BASELINE } from '../baseline.ts';
import { floorFigures } from '../floor.ts';
import { withRig } from '../rig.ts';
import { count, exactly, type Scenario, timeFigure } from '../scenario.ts';
import { NEW_MODEL } from '../workload/oracle.ts';
import { generateWorkload } from '../workload/workload.ts';

export const reindex: Scenario = {
  title: '1,000 memories moved to a new model, simulated provider with latency',
  run: () =>
    withRig(generateWorkload({ size: 1000 }), { latency: true }, async ({ store, cems, countOf }) => {
      await store.use((client) => client.query('create table old_vectors as select id, embedding from memory_chunks'));
      const run = () =>
        cems(['maintenance', '--job', 'reindex', '--switch-model'], { CEMS_EMBEDDING_MODEL: NEW_MODEL });
      const { seconds, embeddingCalls, requests } = await run();
      const moved = 'memory_chunks c join old_vectors old using (id) where c.embedding <=> old.embedding > 0.5';
      const { embeddedInputs } = await run();
      return [
        timeFigure('Time', seconds, BASELINE.reindex.seconds),
        ...floorFigures({ seconds, requests }),
        { name: 'Requests', value: count(embeddingCalls), note: `baseline ${count(BASELINE.reindex.requests)}` },
        exactly('New vectors', await countOf(moved), 1000),
        { name: 'Second run: inputs', value: count(embeddedInputs), wrong: embeddedInputs > 10 },
      ];
    }),
};
