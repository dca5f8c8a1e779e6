import { auditConsolidation } from '../audit.ts';
import { BASELINE } from '../baseline.ts';
import { floorFigures } from '../floor.ts';
import { type Rig, withRig } from '../rig.ts';
import { CONSOLIDATE, count, type Figure, type Scenario, timeFigure } from '../scenario.ts';
import { generateWorkload, type Workload } from '../workload/workload.ts';

export const consolidation: Scenario = {
  title: '1,000 memories, simulated provider with latency',
  run() {
    const workload = generateWorkload({ size: 1000 });
    const { consolidation: baseline, consolidationAgain: baselineAgain } = BASELINE;
    return withRig(workload, { latency: true }, async (rig) => {
      const first = await rig.cems(CONSOLIDATE);
      const outcome = await outcomeFigures(rig, workload, first.requests);
      const again = await rig.cems(CONSOLIDATE);
      const fewerTokens = (baseline.promptTokens / first.promptTokens).toFixed(1);
      return [
        timeFigure('Time', first.seconds, baseline.seconds),
        ...floorFigures(first),
        { name: 'Chat calls', value: count(first.chatCalls), note: `baseline ${baseline.chatCalls}` },
        {
          name: 'Prompt tokens',
          value: count(first.promptTokens),
          note: `${fewerTokens}x fewer than the baseline's ${count(baseline.promptTokens)}`,
        },
        { name: 'Texts embedded', value: count(first.embeddedInputs) },
        ...outcome,
        timeFigure('Second run: time', again.seconds, baselineAgain.seconds),
        {
          name: 'Second run: chat calls',
          value: count(again.chatCalls),
          note: `baseline ${baselineAgain.chatCalls}`,
          wrong: again.chatCalls > 0,
        },
      ];
    });
  },
};

export const consolidationEngine: Scenario = {
  title: '5,000 memories, simulated provider without latency',
  run() {
    const workload = generateWorkload({ size: 5000 });
    return withRig(workload, { latency: false }, async (rig) => {
      const { seconds, chatCalls, requests } = await rig.cems(CONSOLIDATE);
      return [
        timeFigure('Time', seconds, BASELINE.consolidationEngine.seconds),
        { name: 'Chat calls', value: count(chatCalls) },
        ...(await outcomeFigures(rig, workload, requests)),
      ];
    });
  },
};

export async function outcomeFigures({ store }: Rig, workload: Workload, requests): Promise<Figure[]> {
  const { missed, wrongMerges } = await store.use((client) => auditConsolidation(client, workload, requests));
  const planted = workload.pairs.length;
  return [
    {
      name: 'Planted pairs found',
      value: `${count(planted - missed.length)} of ${count(planted)}`,
      note: missed[0] && `first missed: the ${missed[0].kind} of "${missed[0].original.text}"`,
      wrong: missed.length > 0,
    },
    { name: 'Wrong merges', value: count(wrongMerges), wrong: wrongMerges > 0 },
  ];
}
