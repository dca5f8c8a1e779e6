import { BASELINE } from '../baseline.ts';
import { floorFigures } from '../floor.ts';
import { withRig } from '../rig.ts';
import { count, exactly, type Scenario, timeFigure } from '../scenario.ts';
import { workloadInTwos } from '../workload/workload.ts';

export const reflection: Scenario = {
  title: '10 projects of 20 observations, simulated provider with latency',
  run: () =>
    withRig(
      workloadInTwos(200, 10, 'joined', () => ({ category: 'observation' })),
      { latency: true },
      async ({ cems, countOf }) => {
        const reflect = () => cems(['maintenance', '--job', 'reflect']);
        const { seconds, chatCalls, requests } = await reflect();
        return [
          timeFigure('Time', seconds, BASELINE.reflection.seconds),
          ...floorFigures({ seconds, requests }),
          { name: 'Chat calls', value: count(chatCalls) },
          exactly('Observations left', await countOf('memory_documents where deleted_at is null'), 100),
          exactly('Second run: chat calls', (await reflect()).chatCalls, 0),
        ];
      },
    ),
};

export const summarization: Scenario = {
  title: '500 memories in 10 categories, simulated provider with latency',
  run: () =>
    withRig(
      workloadInTwos(500, 10, 'same', (group) => ({ category: `topic-${group}`, daysOld: 45 })),
      { latency: true },
      async ({ cems, countOf }) => {
        const summarize = () => cems(['maintenance', '--job', 'summarization']);
        const { seconds, chatCalls, requests } = await summarize();
        return [
          timeFigure('Time', seconds, BASELINE.summarization.seconds),
          ...floorFigures({ seconds, requests }),
          { name: 'Chat calls', value: count(chatCalls) },
          { name: 'Summaries', value: count(await countOf(`memory_documents where category = 'category-summary'`)) },
          exactly('Memories stated', await countOf(`cems_summaries, jsonb_path_query(items, '$[*].stated[*]')`), 500),
          exactly('Second run: chat calls', (await summarize()).chatCalls, 0),
        ];
      },
    ),
};
