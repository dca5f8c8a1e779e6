import { timeEveryCommand } from '../every-command.ts';
import { withRig } from '../rig.ts';
import { type Scenario, seconds } from '../scenario.ts';
import { timeBesideBareNode } from '../start-up.ts';

export const commands: Scenario = {
  title: 'every command, endpoint and tool, on 1,000 memories and on 10,000; no provider latency',
  long: true,
  async run() {
    const [bare, help] = await timeBesideBareNode('--help');
    const { figures, large } = await timeEveryCommand((workload, use) => withRig(workload, {}, use));
    const againstBare = (time: number) => `${(time / bare).toFixed(1)}x a bare node's ${(bare * 1000).toFixed(0)} ms`;
    return [
      seconds('--help', help, againstBare(help)),
      seconds('status on 10,000', large.get('status'), againstBare(large.get('status'))),
      ...figures,
    ];
  },
};
