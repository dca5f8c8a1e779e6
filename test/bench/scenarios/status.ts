import { type Rig, withRig } from '../rig.ts';
import { CONSOLIDATE, type Figure, type Scenario } from '../scenario.ts';
import { timeBesideBareNode } from '../start-up.ts';
import { generateWorkload } from '../workload/workload.ts';

export async function statusFigure({ env }: Rig): Promise<Figure> {
  const [node, cems] = (await timeBesideBareNode('status', env)).map((seconds) => seconds * 1000);
  const note = `${cems.toFixed(0)} ms, against ${node.toFixed(0)} ms`;
  return { name: 'status, over a bare node', value: `${(cems / node).toFixed(1)}x`, note };
}

export const status: Scenario = {
  title: 'cems status on 1,000 memories; the scenarios nightly and million time it on theirs',
  run: () =>
    withRig(generateWorkload({ size: 1000 }), {}, async (rig) => {
      await rig.cems(CONSOLIDATE);
      return [await statusFigure(rig)];
    }),
};
